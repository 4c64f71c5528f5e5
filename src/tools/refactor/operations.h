// Naming what one node of an expression does, for value numbering.
#pragma once

#include <string>

#include "plan/bound_expr.h"

namespace bowstring {

// Equal for nodes that do the same with equal arguments. Empty for a cast that keeps every value.
std::string OperationOf(const BoundExpr& e);

// Equal for keys whose values are sorted alike.
std::string OrderingOf(const LogicalType& type, SortOrder order);

}  // namespace bowstring
