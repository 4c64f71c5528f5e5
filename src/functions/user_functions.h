// The program's own functions, as the engine calls them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bowstring/functions.h"
#include "functions/function.h"

namespace bowstring {

Result<Overloads> AdaptFunction(const std::string& name, std::vector<ScalarFunction> overloads);
Result<Overloads> AdaptFunction(const std::string& name, std::vector<AggregateFunction> overloads);

// The overload that needs the cheapest implicit casts. A tie is an error: unlike those of a
// built-in function, they need not compute the same thing.
Result<FunctionPtr> ChooseOverload(const Overloads& overloads, std::span<const Argument> arguments,
                                   const BindContext& context);

// The call's signature, such as `f(BIGINT, VARCHAR)`.
std::string SignatureOf(const BoundFunction& function);
// Separated by "; ".
std::string SignaturesOf(const Overloads& overloads);

}  // namespace bowstring
