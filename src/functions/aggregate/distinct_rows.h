// Aggregates that keep each distinct row of a group once.
#pragma once

#include <vector>

#include "functions/aggregate/grouped_rows.h"

namespace bowstring {

// Takes arguments of `types`, and then the keys of `modifiers`. `finish` gets the distinct
// arguments in the order that they first came; the keys that each comes first with; and how often
// each came, as a BIGINT.
//
// If `most` is not 0 there are no keys, and a group may forget all but its `most` most frequent
// rows. Each count is then too low by at most the group's rows / `most`.
AggregateKernel CollectingDistinct(std::vector<LogicalType> types, AggregateModifiers modifiers,
                                   GroupFinisher finish, size_t most = 0);

}  // namespace bowstring
