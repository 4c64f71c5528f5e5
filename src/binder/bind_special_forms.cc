// Binding what is written like a call but is no function of the registry: forms that skip some
// arguments, take names, or are computed by a plan node of their own.
#include <algorithm>
#include <array>

#include "binder/binder.h"
#include "binder/comparisons.h"
#include "common/collections.h"
#include "functions/coercion.h"
#include "functions/conditionals.h"
#include "plan/collation.h"
#include "plan/plan_util.h"

namespace bowstring {
namespace {

// Whether it is a map whose keys and values are written out.
bool IsMapLiteral(const syntax::NodePtr& node) {
  const auto calls = [](const syntax::NodePtr& part, std::string_view name) {
    const auto* call = part->As<syntax::Call>();
    return call != nullptr && EqualsIgnoreCase(call->name.text, name) && !part->args.empty();
  };
  const syntax::NodeList& lists = node->args;
  return calls(node, "map") && lists.size() == 2 && calls(lists[0], "list_value") &&
         calls(lists[1], "list_value") && lists[0]->args.size() == lists[1]->args.size();
}

}  // namespace

std::span<const Binder::SpecialForm> Binder::SpecialForms() {
  constexpr size_t kAny = SIZE_MAX;
  // Its result has a bit for each.
  constexpr size_t kMostGroupingKeys = 31;
  static constexpr auto kForms = std::to_array<SpecialForm>({
      {{"coalesce ifnull nvl", "coalesce(a, ...)",
        "The first value that is not NULL. Later ones are not computed.",
        "coalesce(NULL, 2, 1 / 0)", "2"},
       1,
       kAny,
       &Binder::BindCoalesce},
      {{"nullif", "nullif(a, b)", "NULL if the two are equal, and else `a`.", "nullif(0, 0)",
        "NULL"},
       2,
       2,
       &Binder::BindNullIfCall},
      {{"if iif", "if(condition, a, b)", "`a` if the condition is true, and else `b`.",
        "if(1 > 2, 'yes', 'no')", "no"},
       3,
       3,
       &Binder::BindIf},
      {{"switch", "switch([x, ]MAP {key: value, ...}[, otherwise])",
        "A CASE: the value of the first key that equals `x`, or without `x` that is true.",
        "switch(2, MAP {1: 'one', 2: 'two'}, 'many')", "two"},
       1,
       3,
       &Binder::BindSwitch},
      {{"constant_or_null", "constant_or_null(x, a, ...)",
        "NULL if one of the others is, and else `x`.", "constant_or_null(7, 'a', NULL)", "NULL"},
       2,
       kAny,
       &Binder::BindConstantOrNull},
      {{"try", "try(x)",
        "`x`, or NULL where it overflows, does not convert or has an invalid argument.",
        "try(1 / 0)", "NULL"},
       1,
       1,
       &Binder::BindTry},
      {{"date", "date(x)", "The value as a DATE.", "date('2024-02-29')", "2024-02-29"},
       1,
       1,
       &Binder::BindDate},
      {{"cast_to_type", "cast_to_type(x, other)", "`x`, cast to the type of `other`.",
        "cast_to_type('7', 1) + 1", "8"},
       2,
       2,
       &Binder::BindCastToType},
      {{"can_cast_implicitly", "can_cast_implicitly(x, other)",
        "Whether the type of `x` converts to that of `other` without a cast.",
        "can_cast_implicitly(1, 1e0)", "true"},
       2,
       2,
       &Binder::BindCanCast},
      {{"alias", "alias(x)", "The name that `x` would have as a column.", "alias(1+2)", "1 + 2"},
       1,
       1,
       &Binder::BindAlias},
      {{"list_transform array_transform list_apply array_apply apply",
        "list_transform(l, x -> ...); [... FOR x IN l]",
        "The [lambda](sql.md#lambdas)'s value for each element.",
        "list_transform([5, 6], (x, i) -> x * i)", "[5, 12]"},
       2,
       2,
       &Binder::BindTransform},
      {{"list_filter array_filter filter", "list_filter(l, x -> ...)",
        "The elements for which the lambda is true.", "list_filter([1, NULL, 3], x -> x > 1)",
        "[3]"},
       2,
       2,
       &Binder::BindListFilter},
      {{"list_reduce array_reduce reduce", "list_reduce(l, (so_far, x) -> ...[, initial])",
        "The elements combined from left to right. An empty list needs `initial`.",
        "list_reduce([1, 2, 3], (n, x) -> n * 10 + x)", "123"},
       2,
       3,
       &Binder::BindReduce},
      {{"struct_pack", "{'x': a, ...}; struct_pack(x := a, column, ...)",
        "A struct. A bare column names its field.", "struct_pack(x := 1).x", "1"},
       1,
       kAny,
       &Binder::BindStructPack,
       true},
      {{"row", "row(a, ...); (a, b, ...)", "A struct whose fields have no names.", "row(1, 2)",
        "(1, 2)"},
       1,
       kAny,
       &Binder::BindRow},
      {{"unnest explode", "unnest(x[, recursive := true][, max_depth := n])",
        "A row for each element of a list, or [a column for each field](sql.md#the-select-list) of "
        "a struct.",
        "unnest([[1], [2]], recursive := true)", "1, 2"},
       1,
       4,
       &Binder::BindUnnest,
       true},
      {{"generate_subscripts", "generate_subscripts(l, 1)", "A row for each position in the list.",
        "generate_subscripts([7, 8], 1)", "1, 2"},
       2,
       2,
       &Binder::BindGenerateSubscripts},
      {{"regexp_split_to_table", "regexp_split_to_table(s, pattern[, flags])",
        "A row for each part between matches.", "regexp_split_to_table('a  b', ' +')", "a, b"},
       2,
       3,
       &Binder::BindSplitToTable},
      {{"grouping grouping_id", "grouping(a, ...)",
        "A bit for each key, set where the row's grouping set lacks it.",
        "grouping(x) FROM range(1) t(x) GROUP BY ROLLUP (x) ORDER BY 1", "0, 1"},
       1,
       kMostGroupingKeys,
       &Binder::BindGrouping},
      // These end in functions of the registry, which describes them.
      {{"struct_extract"}, 2, 2, &Binder::BindStructExtract},
      {{"struct_insert struct_update"}, 2, kAny, &Binder::BindStructChange, true},
  });
  return kForms;
}

const Binder::SpecialForm* Binder::FindSpecialForm(std::string_view name) {
  // Never destroyed, as a query on another thread may outlive main().
  static const auto* const by_name = [] {
    auto* forms = new std::unordered_map<std::string_view, const SpecialForm*>();
    for (const SpecialForm& form : SpecialForms()) {
      for (const std::string_view alias : form.doc.AllNames()) forms->emplace(alias, &form);
    }
    return forms;
  }();
  const auto found = by_name->find(name);
  return found != by_name->end() ? found->second : nullptr;
}

std::vector<FunctionDoc> Binder::SpecialFormDocs() {
  std::vector<FunctionDoc> docs =
      Map(SpecialForms(), [](const SpecialForm& form) { return form.doc; });
  std::erase_if(docs, [](const FunctionDoc& doc) { return doc.description.empty(); });
  return docs;
}

Result<ExprPtr> Binder::BindSpecialForm(const SpecialForm& form, const syntax::Node& call) {
  const size_t count = call.args.size();
  if (count >= form.least_arguments && count <= form.most_arguments)
    return (this->*form.bind)(call);
  // A trace has the faults of the arguments as well.
  if (environment_.trace != nullptr) RETURN_IF_ERROR(BindAll(call.args));
  return Error(ErrorCode::kTypeMismatch, FoldCase(call.As<syntax::Call>()->name.text),
               " does not take ", count, " arguments")
      .ToStatus();
}

Result<ExprPtr> Binder::BindAlias(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Reference value, BindReference(call.args[0]));
  return MakeLiteral(
      Value::String(value.field ? value.field->name() : syntax::Label(call.args[0])));
}

Result<ExprPtr> Binder::BindCanCast(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Args args, BindArguments(call.args));
  return MakeLiteral(
      Value::Boolean(ImplicitCastCost({args[0]->type()}, args[1]->type()).has_value()));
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

Result<ExprPtr> Binder::BindConstantOrNull(const syntax::Node& call) {
  ASSIGN_OR_RETURN(const Args args, BindArguments(call.args));
  const LogicalType& type = args[0]->type();
  const ExprPtr any_null = MakeOr(Map(std::span(args).subspan(1), MakeIsNull));
  return BoundExpr::Make(expr::Case{}, {any_null, MakeLiteral(Value::Null(type)), args[0]}, type);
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
  if (std::ranges::any_of(sides, HasCollatedType)) {
    ASSIGN_OR_RETURN(const Args keys, ComparedSides(CompareOp::kEqual, sides, context()));
    const LogicalType& own = sides[0]->type();
    return BoundExpr::Make(expr::Case{},
                           {MakeComparison(CompareOp::kEqual, keys[0], keys[1]),
                            MakeLiteral(Value::Null(own)), sides[0]},
                           own, call.span);
  }
  ASSIGN_OR_RETURN(const LogicalType type, ComparisonType(Map(sides, ArgumentOf)));
  ASSIGN_OR_RETURN(sides[1], MakeCast(sides[1], type, context()));
  ASSIGN_OR_RETURN(const FunctionPtr function, BindNullIf(sides[0]->type(), type, context()));
  return MakeCall(function, sides, call.span);
}

Result<ExprPtr> Binder::BindSwitch(const syntax::Node& call) {
  const syntax::NodeList& args = call.args;
  const size_t at = args.size() > 1 && IsMapLiteral(args[1]) ? 1 : 0;
  if (!IsMapLiteral(args[at]) || args.size() > at + 2) {
    return Error(ErrorCode::kTypeMismatch, "switch takes its cases as MAP {key: value, ...}")
        .ToStatus();
  }
  const syntax::NodeList& keys = args[at]->args[0]->args;
  const syntax::NodeList& values = args[at]->args[1]->args;
  syntax::NodeList parts(at, args[0]);
  for (size_t i = 0; i < keys.size(); ++i) parts.insert(parts.end(), {keys[i], values[i]});
  parts.push_back(at + 1 < args.size() ? args.back() : syntax::Make(syntax::Literal{}));
  using enum syntax::Operator;
  return Bind(syntax::Make(at == 1 ? kSimpleCase : kCase, std::move(parts), call.span));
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
