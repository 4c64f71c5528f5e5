// The families that RegisterMath adds to its own functions, each in the file of its name.
#pragma once

#include "functions/registry.h"

namespace bowstring {

[[gnu::cold]] void AddRoundings(FunctionRegistry* registry);
[[gnu::cold]] void AddIntegerMath(FunctionRegistry* registry);
[[gnu::cold]] void AddBins(FunctionRegistry* registry);

}  // namespace bowstring
