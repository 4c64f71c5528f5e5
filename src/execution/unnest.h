// A row for each element of a list.
#pragma once

#include "execution/pipeline.h"

namespace bowstring {

// Gives the `kept` columns, then the unnest's own.
void AddUnnest(Pipeline* pipeline, const plan::Unnest& unnest, const std::vector<SQLField>& kept,
               const TaskContext& query);

}  // namespace bowstring
