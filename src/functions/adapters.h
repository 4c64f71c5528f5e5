// Scalar functions made of others, so that one kernel serves many signatures.
#pragma once

#include <vector>

#include "functions/function.h"

namespace bowstring {

// The scalar `function`, as one that takes `arguments` and gives `result`.
Result<BoundFunction> WithCasts(const BoundFunction& function, std::vector<LogicalType> arguments,
                                const LogicalType& result, const BindContext& context);

// The scalar `function` of two arguments, with those the other way round.
BoundFunction Commuted(const BoundFunction& function);

}  // namespace bowstring
