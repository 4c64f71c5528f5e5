#include "sql/printer/conversions.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "functions/coercion.h"
#include "plan/collation.h"
#include "plan/expr_util.h"
#include "sql/printer/literals.h"

namespace bowstring::printer {
namespace {

using Operands = std::vector<ExprPtr>;

// Only some comparisons make this cast by themselves.
bool CountsTruth(const ExprPtr& cast) {
  return cast->arg(0)->type().id() == TypeId::kBoolean && IsNumeric(cast->type());
}

// What the operand may have been written as, the plainest first.
Operands FormsOf(const ExprPtr& operand, const BindContext& context) {
  Operands forms;
  if (const Value* value = LiteralOf(operand)) {
    for (const Value& plainer : PlainerValues(*value, context))
      forms.push_back(MakeLiteral(plainer));
  } else if (const auto* cast = operand->As<expr::Cast>();
             cast && cast->mode == CastMode::kStrict && !HasCollatedType(operand->arg(0)) &&
             !CountsTruth(operand)) {
    forms.push_back(operand->arg(0));
    if (!HasSqlName(operand->type(), context)) return forms;
  }
  forms.push_back(operand);
  return forms;
}

Operands OfOneType(std::span<const ExprPtr> operands, const BindContext& context,
                   Result<LogicalType> (*unify)(std::span<const Argument>)) {
  const auto binds_alike = [&](std::span<const Argument> arguments) {
    const Result<LogicalType> type = unify(arguments);
    return type.ok() && *type == operands[0]->type();
  };
  return Plainest(operands, context, binds_alike)
      .value_or(Operands(operands.begin(), operands.end()));
}

}  // namespace

std::optional<Operands> Plainest(
    std::span<const ExprPtr> operands, const BindContext& context,
    const std::function<bool(std::span<const Argument>)>& binds_alike) {
  constexpr size_t kMostTries = 32;
  const auto forms = Map(operands, [&](const ExprPtr& e) { return FormsOf(e, context); });
  size_t mixtures = 1, longest = 1;
  for (const Operands& own : forms) {
    mixtures = std::min(mixtures * own.size(), kMostTries + 1);
    longest = std::max(longest, own.size());
  }
  // Of too many mixtures, those are tried in which all operands are about as plain.
  const bool tries_all = mixtures <= kMostTries;
  for (size_t attempt = 0; attempt < (tries_all ? mixtures : longest); ++attempt) {
    size_t digits = attempt;
    Operands chosen = Map(forms, [&](const Operands& own) {
      return own[tries_all ? std::exchange(digits, digits / own.size()) % own.size()
                           : std::min(attempt, own.size() - 1)];
    });
    if (binds_alike(Map(chosen, ArgumentOf))) return chosen;
  }
  return std::nullopt;
}

Operands AsCompared(std::span<const ExprPtr> operands, const BindContext& context) {
  return OfOneType(operands, context, ComparisonType);
}

Operands AsCombined(std::span<const ExprPtr> operands, const BindContext& context) {
  return OfOneType(operands, context, CommonType);
}

}  // namespace bowstring::printer
