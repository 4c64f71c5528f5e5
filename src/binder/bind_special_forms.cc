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

std::span<const Binder::SpecialForm> Binder::SpecialForms() {
  constexpr size_t kAny = SIZE_MAX;
  // Its result has a bit for each.
  constexpr size_t kMostGroupingKeys = 31;
  static constexpr auto kForms = std::to_array<SpecialForm>({
      {"alias", 1, 1, &Binder::BindAlias},
      {"apply", 2, 2, &Binder::BindTransform},
      {"array_apply", 2, 2, &Binder::BindTransform},
      {"array_filter", 2, 2, &Binder::BindListFilter},
      {"array_reduce", 2, 3, &Binder::BindReduce},
      {"array_transform", 2, 2, &Binder::BindTransform},
      {"can_cast_implicitly", 2, 2, &Binder::BindCanCast},
      {"cast_to_type", 2, 2, &Binder::BindCastToType},
      {"coalesce", 1, kAny, &Binder::BindCoalesce},
      {"date", 1, 1, &Binder::BindDate},
      {"explode", 1, 1, &Binder::BindUnnest},
      {"filter", 2, 2, &Binder::BindListFilter},
      {"generate_subscripts", 2, 2, &Binder::BindGenerateSubscripts},
      {"grouping", 1, kMostGroupingKeys, &Binder::BindGrouping},
      {"grouping_id", 1, kMostGroupingKeys, &Binder::BindGrouping},
      {"if", 3, 3, &Binder::BindIf},
      {"ifnull", 1, kAny, &Binder::BindCoalesce},
      {"iif", 3, 3, &Binder::BindIf},
      {"list_apply", 2, 2, &Binder::BindTransform},
      {"list_filter", 2, 2, &Binder::BindListFilter},
      {"list_reduce", 2, 3, &Binder::BindReduce},
      {"list_transform", 2, 2, &Binder::BindTransform},
      {"nullif", 2, 2, &Binder::BindNullIfCall},
      {"reduce", 2, 3, &Binder::BindReduce},
      {"row", 1, kAny, &Binder::BindRow},
      {"nvl", 1, kAny, &Binder::BindCoalesce},
      {"regexp_split_to_table", 2, 3, &Binder::BindSplitToTable},
      {"struct_extract", 2, 2, &Binder::BindStructExtract},
      {"struct_insert", 2, kAny, &Binder::BindStructChange, true},
      {"struct_pack", 1, kAny, &Binder::BindStructPack, true},
      {"struct_update", 2, kAny, &Binder::BindStructChange, true},
      {"try", 1, 1, &Binder::BindTry},
      {"unnest", 1, 4, &Binder::BindUnnest, true},
  });
  return kForms;
}

const Binder::SpecialForm* Binder::FindSpecialForm(std::string_view name) {
  const auto forms = SpecialForms();
  const auto form = std::ranges::find(forms, name, &SpecialForm::name);
  return form != forms.end() ? &*form : nullptr;
}

std::vector<std::string_view> Binder::SpecialFormNames() {
  return Map(SpecialForms(), [](const SpecialForm& form) { return form.name; });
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

Result<ExprPtr> Binder::BindAlias(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Reference value, BindReference(call.args[0]));
  return MakeLiteral(Value::String(value.field ? value.field->name() : syntax::Label(call.args[0])));
}

Result<ExprPtr> Binder::BindCanCast(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Args args, BindArguments(call.args));
  return MakeLiteral(Value::Boolean(ImplicitCastCost({args[0]->type()}, args[1]->type()).has_value()));
}

Result<ExprPtr> Binder::BindCastToType(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Args args, BindArguments(call.args));
  return MakeCast(args[0], args[1]->type(), context());
}

Result<ExprPtr> Binder::BindRow(const syntax::Node& call) {
  return BindStruct(Name(call.args.size()), call.args);
}

Result<ExprPtr> Binder::BindCoalesce(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Args args, BindArguments(call.args));
  return CastAll(args, CommonType(Map(args, ArgumentOf))).Map(MakeCoalesce);
}

Result<ExprPtr> Binder::BindDate(const syntax::Node& call) {
  return Bind(syntax::Make(syntax::Cast{LogicalType::Date()}, call.args, call.span));
}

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

Result<ExprPtr> Binder::BindTry(const syntax::Node& call) {
  ASSIGN_OR_RETURN(Args args, BindArguments(call.args));
  if (args[0]->args().empty()) return std::move(args[0]);
  const LogicalType type = args[0]->type();
  // A cast finds its own faulty rows much faster.
  if (args[0]->Is<expr::Cast>() && type.num_fields() == 0) {
    ASSIGN_OR_RETURN(args[0], MakeCast(args[0]->arg(0), type, context(), CastMode::kTry));
  }
  return BoundExpr::Make(expr::Try{}, std::move(args), type, call.span);
}

}  // namespace bowstring
