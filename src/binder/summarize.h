// Summary statistics of a relation's columns.
#pragma once

#include <span>

#include "binder/relation.h"

namespace bowstring {

// A row for each column, from one pass over the input.
Result<Relation> Summarize(const Relation& input, std::span<const double> quantiles);

// The same with the statistics of SUMMARIZE.
Result<Relation> SummarizeWithQuartiles(const Relation& input);

}  // namespace bowstring
