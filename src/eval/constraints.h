// Reading simple facts about single columns off a predicate.
#pragma once

#include <optional>
#include <vector>

#include "plan/bound_expr.h"
#include "plan/scan_spec.h"

namespace bowstring {

// `column op value`, however it was written. The value is not NULL.
struct ColumnComparison {
  ColumnId column;
  CompareOp op;
  Value value;
};

std::optional<ColumnComparison> AsColumnComparison(const ExprPtr& term);

// What every row that passes `predicate`, which may be null, must satisfy.
std::vector<ColumnConstraint> ConstraintsOf(const ExprPtr& predicate, const SQLSchema& input);

}  // namespace bowstring
