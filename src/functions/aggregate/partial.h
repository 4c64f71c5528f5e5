// An aggregate in two steps, between which its states are a column that can go to another process.
#pragma once

#include "functions/bind_data.h"

namespace bowstring {

// The partial step takes the aggregate's arguments and the keys of its ORDER BY, and gives states.
// The final step takes those, and gives the aggregate's result.
// Null if the aggregate's states cannot be a column.
FunctionPtr BindStep(const BindData::AggregateStep& step);

}  // namespace bowstring
