// The first n rows of each group in some order, as in max(x, n) and arg_min(x, key, n).
#pragma once

#include <cstdint>

#include "functions/registry.h"
#include "vector/compare.h"

namespace bowstring {

// What becomes of a row whose value or key is NULL.
enum class TopNulls : uint8_t { kSkipped, kLast };

// The arguments are the value, the key unless that is the value, and n.
Result<BoundFunction> BindTopRows(const CallSite& call, SortOrder order, TopNulls nulls);

}  // namespace bowstring
