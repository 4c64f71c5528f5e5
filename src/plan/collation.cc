#include "plan/collation.h"

#include <algorithm>
#include <array>

#include "common/collections.h"
#include "functions/coercion.h"
#include "functions/registry.h"
#include "plan/aggregate_calls.h"
#include "plan/expr_util.h"

namespace bowstring {
namespace {

// `greatest` or `least`, of structs that pair each text with its key.
Result<ExprPtr> PickByKey(std::string_view name, const std::vector<ExprPtr>& values,
                          const BindContext& context, Span span) {
  ASSIGN_OR_RETURN(const LogicalType type, CommonType(Map(values, ArgumentOf)));
  std::vector<ExprPtr> pairs;
  for (const ExprPtr& value : values) {
    ASSIGN_OR_RETURN(const ExprPtr collated, MakeCast(value, type, context));
    ASSIGN_OR_RETURN(const ExprPtr text, MakeCast(value, LogicalType::Varchar(), context));
    const ExprPtr pair = MakeStructOf({"key", "text"}, {KeyOf(collated), text});
    pairs.push_back(MakeMasked(MakeNot(MakeIsNull(text)), pair));
  }
  ASSIGN_OR_RETURN(const ExprPtr picked, MakePlainCall(name, std::move(pairs), context, span));
  return MakeCast(MakeFieldAccess(picked, 1), type, context);
}

}  // namespace

bool HasCollatedType(const ExprPtr& value) { return IsCollated(value->type()); }

ExprPtr KeyOf(const ExprPtr& value) {
  if (!HasCollatedType(value)) return value;
  const bool is_marked = value->Is<expr::Cast>() && IsText(value->arg(0)->type());
  ExprPtr key = is_marked ? value->arg(0) : *MakeCast(value, LogicalType::Varchar(), {});
  for (const auto& [bit, function] :
       {std::pair(kComposes, "nfc_normalize"), std::pair(kIgnoresAccents, "strip_accents"),
        std::pair(kIgnoresCase, "lower")}) {
    if ((value->type().collation() & bit) != 0) key = *MakeCall(function, {key}, {});
  }
  return key;
}

Result<std::vector<ExprPtr>> KeysOf(std::vector<ExprPtr> values, const BindContext& context) {
  if (std::ranges::none_of(values, HasCollatedType)) return values;
  ASSIGN_OR_RETURN(const LogicalType type, CommonType(Map(values, ArgumentOf)));
  return TryMap(values,
                [&](const ExprPtr& value) { return MakeCast(value, type, context).Map(KeyOf); });
}

Result<ExprPtr> MakeCollatedCall(std::string_view name, std::vector<ExprPtr> arguments,
                                 const BindContext& context, Span span) {
  constexpr auto kSearches = std::to_array<std::string_view>(
      {"like", "ilike", "glob", "contains", "starts_with", "ends_with", "strpos"});
  const FunctionEntry* entry =
      context.FindUserFunction(name) ? nullptr : FunctionRegistry::BuiltIn().Find(name);
  const std::string_view own = entry != nullptr ? entry->name : "";
  if (std::ranges::count(kSearches, own) > 0 && arguments.size() >= 2 &&
      arguments[0]->type().num_fields() == 0) {
    ASSIGN_OR_RETURN(const auto keys, KeysOf({arguments[0], arguments[1]}, context));
    std::ranges::copy(keys, arguments.begin());
  } else if ((own == "min" || own == "max") && arguments.size() == 1) {
    return MakePlainCall(Concat("arg_", own), {arguments[0], KeyOf(arguments[0])}, {}, span);
  } else if (own == "greatest" || own == "least") {
    return PickByKey(own, arguments, context, span);
  } else if (own.starts_with("arg_m") && arguments.size() >= 2) {
    arguments[1] = KeyOf(arguments[1]);
  } else if (own == "approx_count_distinct" || own == "hash") {
    arguments = Map(arguments, KeyOf);
  }
  ASSIGN_OR_RETURN(ExprPtr call, MakePlainCall(name, arguments, context, span));
  if (!IsText(call->type()) || call->Is<expr::Aggregate>() || own == "typeof") return call;
  std::erase_if(arguments, std::not_fn(HasCollatedType));
  if (arguments.empty()) return call;
  ASSIGN_OR_RETURN(const LogicalType type, CommonType(Map(arguments, ArgumentOf)));
  return MakeCast(std::move(call), type, context);
}

}  // namespace bowstring
