// The program's own functions, as the engine calls them.
#pragma once

#include <string>

#include "bowstring/functions.h"
#include "functions/function.h"

namespace bowstring {

Result<FunctionPtr> AdaptFunction(const std::string& name, ScalarFunction function);
Result<FunctionPtr> AdaptFunction(const std::string& name, AggregateFunction function);

// The call's signature, such as `f(BIGINT, VARCHAR)`.
std::string SignatureOf(const BoundFunction& function);

}  // namespace bowstring
