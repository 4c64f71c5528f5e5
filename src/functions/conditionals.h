// Forms of SQL that use a value twice, as functions that compute it once.
#pragma once

#include "functions/function.h"

namespace bowstring {

// NULLIF of a `type` and a `compared`, to which the first is cast for the comparison.
Result<FunctionPtr> BindNullIf(const LogicalType& type, const LogicalType& compared,
                               const BindContext& context);

// The value and both bounds are of `type`.
FunctionPtr BindBetween(const LogicalType& type);

}  // namespace bowstring
