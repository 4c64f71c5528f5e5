// Functions on structs that have syntax of their own, and so no entry in the registry.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "functions/function.h"

namespace bowstring {

// s.field
FunctionPtr BindFieldAccess(const LogicalType& structure, int field);
// The field that such a function gives; nothing for any other function.
std::optional<int> AccessedField(const BoundFunction& function);

// {'a': x, 'b': y}. The names are empty for (x, y).
FunctionPtr BindStructLiteral(const std::vector<std::string>& names,
                              const std::vector<LogicalType>& types);

}  // namespace bowstring
