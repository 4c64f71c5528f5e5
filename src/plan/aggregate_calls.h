// Taking aggregate calls apart, for those who compute them in several steps.
#pragma once

#include <span>
#include <vector>

#include "plan/plan_node.h"

namespace bowstring {

// Of an aggregate or window call.
AggregateModifiers ModifiersOf(const BoundExpr& call);

// Whether an aggregate call gives what it would without its DISTINCT and ORDER BY.
bool HasIdleModifiers(const expr::Aggregate& call);

// The keys that the rows could be sorted by for an aggregate call, in place of its keeping them.
std::vector<OrderKey> SortKeysOf(const BoundExpr& call);
bool IsSameOrder(std::span<const OrderKey> a, std::span<const OrderKey> b);

// Whether sorting the rows for another call might change this one's result.
bool TakesRowsAsTheyCome(const expr::Aggregate& call);

// The aggregate call, over only the rows where `condition` holds.
ExprPtr WithFilter(const ExprPtr& call, const ExprPtr& condition);

// `value` where `filter`, which may be null, is true. Other rows give NULL, and raise no error.
ExprPtr MakeMasked(const ExprPtr& filter, const ExprPtr& value);

// What an aggregate call gives for no rows: 0 for a count, and mostly NULL.
Value ResultOverNoRows(const BoundExpr& call);

}  // namespace bowstring
