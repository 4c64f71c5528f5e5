// Leaving out the conversions that the binder would put back.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "plan/bound_expr.h"

namespace bowstring::printer {

// The plainest form of the operands, with casts dropped and literals as one would write them, from
// which `binds_alike` says that the binder comes to the same types. Nothing if there is none.
std::optional<std::vector<ExprPtr>> Plainest(
    std::span<const ExprPtr> operands, const BindContext& context,
    const std::function<bool(std::span<const Argument>)>& binds_alike);

// For operands of one type, which are compared, or are alternatives as in CASE.
std::vector<ExprPtr> AsCompared(std::span<const ExprPtr> operands, const BindContext& context);
std::vector<ExprPtr> AsCombined(std::span<const ExprPtr> operands, const BindContext& context);

}  // namespace bowstring::printer
