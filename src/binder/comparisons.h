// What comparing values, rows and subqueries has in common.
#pragma once

#include <vector>

#include "plan/bound_expr.h"

namespace bowstring {

// Fails unless two rows have as many columns.
Status CheckWidth(size_t expected, size_t actual);

// Casts both sides to the type in which `op` compares them.
Result<std::vector<ExprPtr>> ComparedSides(CompareOp op, std::vector<ExprPtr> sides,
                                           const BindContext& context);

// Compares rows field by field, so that a NULL makes the answer unknown. Each pair is what
// ComparedSides gives.
ExprPtr CompareFields(CompareOp op, const std::vector<std::vector<ExprPtr>>& pairs);

}  // namespace bowstring
