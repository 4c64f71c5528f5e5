// The terms of `key - offset`, the edge of a RANGE frame, chosen so that it is exact.
#pragma once

#include "plan/bound_expr.h"

namespace bowstring {

// The ORDER BY key in a type that sorts alike, and in which no edge overflows or wraps around.
Result<ExprPtr> RangeKey(const ExprPtr& key, const BindContext& context);

// The offset with no more digits than an exact key has, selecting the same rows. A frame
// `reaches_out` by an offset that it starts before, or ends after, the current row.
Value RangeOffset(const Value& offset, const LogicalType& key, bool reaches_out);
// The same for an offset that is not a constant.
Result<ExprPtr> VaryingRangeOffset(const ExprPtr& offset, const LogicalType& key, bool reaches_out,
                                   const BindContext& context);

}  // namespace bowstring
