// sum and avg.
#pragma once

#include <optional>

#include "functions/registry.h"

namespace bowstring {

Result<BoundFunction> BindSum(const CallSite& call);
Result<BoundFunction> BindMean(const CallSite& call);

// The type that holds what lies between two dates, times or durations, to a microsecond at least.
// Nothing for other types.
std::optional<LogicalType> FineTimeOf(const LogicalType& type);

}  // namespace bowstring
