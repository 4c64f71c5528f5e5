// Comparing collated text. Each value has a key, which is plain text that compares as the value
// should, and the binder puts the key wherever a plan compares, sorts or groups.
#pragma once

#include <string_view>
#include <vector>

#include "plan/bound_expr.h"
#include "types/collation.h"

namespace bowstring {

bool HasCollatedType(const ExprPtr& value);

// The value itself unless it is collated.
ExprPtr KeyOf(const ExprPtr& value);

// If any of the values is collated, the keys of them all in that collation.
Result<std::vector<ExprPtr>> KeysOf(std::vector<ExprPtr> values, const BindContext& context);

// For a call with a collated argument. A search heeds the collation, `min` and its kin pick by it,
// and text that is computed from the argument has it too.
Result<ExprPtr> MakeCollatedCall(std::string_view name, std::vector<ExprPtr> arguments,
                                 const BindContext& context, Span span);

}  // namespace bowstring
