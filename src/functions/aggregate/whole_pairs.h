// An aggregate of one column, over the rows where another is not NULL either.
#pragma once

#include <cstddef>
#include <string_view>

#include "functions/registry.h"

namespace bowstring {

// Takes two numbers, and gives the built-in aggregate `name` of the one at `index`.
FunctionBinder OverWholePairs(std::string_view name, size_t index);

}  // namespace bowstring
