// Binding what is written like a call but is no function of the registry: forms that skip some
// arguments, take names, or are computed by a plan node of their own.
#include <algorithm>
#include <array>

#include "binder/binder.h"
#include "common/collections.h"
#include "functions/coercion.h"
#include "functions/conditionals.h"
#include "plan/plan_util.h"

namespace bowstring {

const Binder::SpecialForm* Binder::FindSpecialForm(std::string_view name) {
  constexpr size_t kAny = SIZE_MAX;
  // Its result has a bit for each.
  constexpr size_t kMostGroupingKeys = 31;
  static constexpr auto kForms = std::to_array<SpecialForm>({
      {"coalesce", 1, kAny, &Binder::BindCoalesce},
      {"date", 1, 1, &Binder::BindDate},
      {"explode", 1, 1, &Binder::BindUnnest},
      {"grouping", 1, kMostGroupingKeys, &Binder::BindGrouping},
      {"grouping_id", 1, kMostGroupingKeys, &Binder::BindGrouping},
      {"if", 3, 3, &Binder::BindIf},
      {"ifnull", 1, kAny, &Binder::BindCoalesce},
      {"iif", 3, 3, &Binder::BindIf},
      {"nullif", 2, 2, &Binder::BindNullIfCall},
      {"nvl", 1, kAny, &Binder::BindCoalesce},
      {"struct_extract", 2, 2, &Binder::BindStructExtract},
      {"struct_insert", 2, kAny, &Binder::BindStructChange, true},
      {"struct_pack", 1, kAny, &Binder::BindStructPack, true},
      {"struct_update", 2, kAny, &Binder::BindStructChange, true},
      {"unnest", 1, 1, &Binder::BindUnnest},
  });
  const auto* form = std::ranges::find(kForms, name, &SpecialForm::name);
  return form != kForms.end() ? form : nullptr;
}

Result<ExprPtr> Binder::BindSpecialForm(const SpecialForm& form, const syntax::Node& call) {
  const size_t count = call.args.size();
  if (count >= form.least_arguments && count <= form.most_arguments)
    return (this->*form.bind)(call);
  // A trace has the faults of the arguments as well.
  if (environment_.trace != nullptr) RETURN_IF_ERROR(BindAll(call.args));
  return Error(ErrorCode::kTypeMismatch, form.name, " does not take ", count, " arguments")
      .ToStatus();
}

Result<ExprPtr> Binder::BindCoalesce(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Args args, BindArguments(call.args));
  return CastAll(args, CommonType(Map(args, ArgumentOf))).Map(MakeCoalesce);
}

Result<ExprPtr> Binder::BindDate(const syntax::Node& call) {
  return Bind(syntax::Make(syntax::Cast{LogicalType::Date()}, call.args, call.span));
}

// The call becomes a column, which the builder computes from the row's grouping set.
Result<ExprPtr> Binder::BindGrouping(const syntax::Node& call) {
  ASSIGN_OR_RETURN(Args args, BindArguments(call.args));
  const ExprPtr holder =
      BoundExpr::Make(expr::Coalesce{}, std::move(args), LogicalType::Integer(), call.span);
  ASSIGN_OR_RETURN(Binder* const owner, AggregateOwner(holder));
  const SQLField& field = owner->groupings_.emplace_back(Compute(holder)).field;
  owner->aggregates_.ids.insert(field.id());
  return MakeColumn(field, call.span);
}

Result<ExprPtr> Binder::BindIf(const syntax::Node& call) { return BindCase(call.args); }

Result<ExprPtr> Binder::BindNullIfCall(const syntax::Node& call) {
  ASSIGN_OR_RETURN(Args sides, BindArguments(call.args));
  ASSIGN_OR_RETURN(const LogicalType type, ComparisonType(Map(sides, ArgumentOf)));
  ASSIGN_OR_RETURN(sides[1], MakeCast(sides[1], type, context()));
  ASSIGN_OR_RETURN(const FunctionPtr function, BindNullIf(sides[0]->type(), type, context()));
  return MakeCall(function, sides, call.span);
}

Result<ExprPtr> Binder::BindUnnest(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Args args, BindArguments(call.args));
  ExprPtr list = args[0];
  if (!clause_.unnest) return NotAllowed("UNNEST", call.span);
  if (UsesAny(list, unnests_.ids))
    return Error(ErrorCode::kInvalidQuery, "UNNEST cannot be nested").At(call.span).ToStatus();
  if (IsNull(list->type())) {
    ASSIGN_OR_RETURN(list, MakeCast(list, LogicalType::List(LogicalType()), context()));
  }
  if (list->type().id() == TypeId::kList) return unnests_.Add(list, list->type().element());
  return Error(ErrorCode::kTypeMismatch, "UNNEST takes a list, not ", list->type().name())
      .ToStatus();
}

}  // namespace bowstring
