#include "sql/printer/expressions.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "functions/bind_data.h"
#include "functions/coercion.h"
#include "plan/expr_util.h"
#include "plan/lambda.h"
#include "runtime/recursion.h"
#include "sql/printer/conversions.h"
#include "sql/printer/literals.h"
#include "sql/printer/names.h"
#include "sql/printer/printer.h"

namespace bowstring::printer {
namespace {

using syntax::NodeList;
using syntax::NodePtr;
using syntax::Operator;

// Whether the builder would cast a RANGE frame's key so by itself, or the cast changes no frame.
bool IsMadeForRange(const LogicalType& from, const LogicalType& to, const BindContext& context) {
  if (HasTimeZone(to)) return HasTimeZone(from) && !HasSqlName(to, context);
  return !IsFloating(to) && !IsTimestamp(from) && ImplicitCastCost({from}, to);
}

// The key and the offset that the builder computed a RANGE bound of.
std::pair<ExprPtr, ExprPtr> TakeApart(ExprPtr bound, const BindContext& context) {
  while (bound->Is<expr::Cast>()) bound = bound->arg(0);
  if (!bound->Is<expr::Call>()) Refuse("a RANGE frame", "its key is a constant");
  ExprPtr key = bound->arg(0);
  while (key->Is<expr::Cast>() && IsMadeForRange(key->arg(0)->type(), key->type(), context))
    key = key->arg(0);
  const Value* offset = LiteralOf(bound->arg(1));
  if (offset == nullptr) return {key, bound->arg(1)};
  const std::vector<Value> plainer = PlainerValues(*offset, context);
  return {key, MakeLiteral(plainer.empty() ? *offset : plainer[0])};
}

}  // namespace

NodeList ExpressionWriter::WriteAll(std::span<const ExprPtr> operands) {
  return Map(operands, [&](const ExprPtr& operand) { return Write(operand); });
}

NodePtr ExpressionWriter::Write(const ExprPtr& e) {
  CheckStackDepth();
  const auto make = [&](syntax::Node::Payload payload, const Operands& operands) {
    return syntax::Make(std::move(payload), WriteAll(operands));
  };
  NodePtr node = std::visit(
      Overloaded{
          [&](const expr::Column& c) {
            const auto parameter = parameters_.find(c.id);
            return make(syntax::Column{parameter != parameters_.end() ? ToName({parameter->second})
                                                                      : place_.NameOf(c.id)},
                        {});
          },
          [&](const expr::Literal& literal) { return LiteralSyntax(literal.value, context_); },
          [&](const expr::Call& call) { return WriteCall(e, *call.function); },
          [&](const expr::Cast& c) {
            return CastSyntax(Write(e->arg(0)), e->type(), context_, c.mode);
          },
          [&](const expr::GetField& field) { return WriteField(e->arg(0), field.index); },
          [&](const expr::MakeStruct&) { return StructSyntax(e->type(), WriteAll(e->args())); },
          [&](const expr::Comparison& c) {
            return make(syntax::Comparison{c.op}, AsCompared(e->args(), context_));
          },
          [&](const expr::And&) { return make(Operator::kAnd, e->args()); },
          [&](const expr::Or&) { return WriteOr(e); },
          [&](const expr::Not&) { return make(Operator::kNot, e->args()); },
          [&](const expr::IsNull&) { return make(Operator::kIsNull, e->args()); },
          [&](const expr::Case&) { return WriteCase(e); },
          [&](const expr::Coalesce&) {
            return BuiltInCall("coalesce", WriteAll(AsCombined(e->args(), context_)), context_);
          },
          [&](const expr::InList&) { return make(Operator::kIn, AsCompared(e->args(), context_)); },
          [&](const expr::Try&) { return BuiltInCall("try", WriteAll(e->args()), context_); },
          [&](const expr::Lambda&) { return WriteLambda(e); },
          [&](const expr::Parameter&) -> NodePtr { Refuse("a parameter", "it has no lambda"); },
          [&](const expr::Aggregate& aggregate) { return WriteAggregate(e, aggregate); },
          [&](const expr::Window& window) { return WriteAggregate(e, window.call); },
          [&](const expr::Subquery& subquery) { return WriteSubquery(e, subquery); },
      },
      e->payload());
  if (const auto* invalid = node->As<syntax::Invalid>()) throw Failure(invalid->status);
  return node;
}

NodePtr ExpressionWriter::WriteCall(const ExprPtr& e, const BoundFunction& function) {
  if (function.is_volatile && !volatile_calls_.insert(e).second) {
    Refuse("one value of " + function.name + "() in several places", "each would have its own",
           "compute it as a column first");
  }
  const BindData& data = *function.bind_data;
  if (const auto* form = data.As<BindData::SpecialForm>())
    return BuiltInCall(form->name, WriteAll(e->args()), context_);
  if (data.Is<BindData::Between>())
    return syntax::Make(Operator::kBetween, WriteAll(AsCompared(e->args(), context_)));
  if (!data.Is<BindData::NullIf>()) return WriteRegistered(e, function, e->args(), {});
  const auto binds_alike = [&](std::span<const Argument> sides) {
    const Result<LogicalType> compared = ComparisonType(sides);
    return compared.ok() && function.argument_types == std::vector{sides[0].type, *compared};
  };
  return BuiltInCall(
      "nullif", WriteAll(Plainest(e->args(), context_, binds_alike).value_or(e->args())), context_);
}

NodePtr ExpressionWriter::WriteRegistered(const ExprPtr& e, const BoundFunction& function,
                                          std::span<const ExprPtr> arguments, syntax::Call call) {
  const Overloads* own = context_.FindUserFunction(function.name);
  if (own != nullptr
          ? std::ranges::count(*own, &function, [](const FunctionPtr& f) { return f.get(); }) == 0
          : function.is_user_defined() || IsHiddenByMacro(function.name, context_)) {
    Refuse("the call of " + Quoted(function.name),
           "that name does not mean the same function in the session");
  }
  const auto binds_alike = [&](std::span<const Argument> given) {
    const Result<FunctionPtr> bound = BindFunction(function.name, given, context_);
    return bound.ok() && (*bound)->argument_types == function.argument_types &&
           (*bound)->result_type == function.result_type;
  };
  const std::optional<Operands> plain = Plainest(arguments, context_, binds_alike);
  call.name.text = own ? QuoteIfNeeded(function.name) : function.name;
  // What `/` does with integers depends on a setting.
  if (function.name == "/" && IsExactNumber(function.result_type)) call.name.text = "//";
  NodeList operands = WriteAll(plain ? *plain : arguments);
  const NodePtr node = syntax::Make(std::move(call), std::move(operands));
  // The digits of a decimal result can depend on what its arguments were before their casts.
  return plain ? node : CastSyntax(node, e->type(), context_);
}

NodePtr ExpressionWriter::WriteField(const ExprPtr& structure, int field) {
  const std::string& name = structure->type().field(field).name;
  const NodePtr operand = Write(structure);
  const auto* column = operand->As<syntax::Column>();
  const auto* outer_field = operand->As<syntax::Field>();
  // In a dotted name, the part before this one could be taken for a relation.
  const bool is_misread =
      (column != nullptr && place_.HasRelationNamed(column->name.back().text)) ||
      (outer_field != nullptr && place_.HasRelationNamed(outer_field->name.text));
  if (name.empty()) {
    const NodePtr position = LiteralSyntax(Value::Int32(field + 1), context_);
    return BuiltInCall("struct_extract_at", {operand, position}, context_);
  }
  if (!is_misread) return syntax::Make(syntax::Field{{name}}, {operand});
  return BuiltInCall("struct_extract", {operand, LiteralSyntax(Value::String(name), context_)},
                     context_);
}

// A parameter gets a name that hides nothing that the body uses.
NodePtr ExpressionWriter::WriteLambda(const ExprPtr& e) {
  const expr::Lambda::Kind kind = e->As<expr::Lambda>()->kind;
  OpenLambda open = Open(*e);
  const ColumnSet used = ColumnsOf(open.body);
  if (!used.contains(open.parameters.back().id())) open.parameters.pop_back();
  const SQLSchema own(open.parameters);
  NameSet taken;
  for (const ColumnId id : used) {
    const auto outer = parameters_.find(id);
    if (outer != parameters_.end()) {
      taken.insert(outer->second);
    } else if (own.IndexOf(id) < 0) {
      taken.insert(FoldCase(place_.NameOf(id).front().text));
    }
  }
  constexpr std::array kWishes = {"acc", "x", "i"};
  Name names;
  for (const SQLField& parameter : open.parameters) {
    const char* wish = kWishes[names.size() + (kind == expr::Lambda::Kind::kReduce ? 0 : 1)];
    std::string name = FreeName(wish, taken);
    for (; place_.HasRelationNamed(name); name = FreeName(wish, taken)) taken.insert(name);
    names.push_back({parameters_[parameter.id()] = name});
  }
  NodeList args = WriteAll(std::span(e->args()).first(e->args().size() - 1));
  args.insert(args.begin() + 1, syntax::Make(syntax::Lambda{names}, {Write(open.body)}));
  return BuiltInCall(std::string(FunctionOf(kind)), std::move(args), context_);
}

// If the tests all compare one volatile value for equality: that, and what it is compared with.
std::optional<ExpressionWriter::Operands> ExpressionWriter::SharedSubject(
    std::span<const ExprPtr> tests) const {
  Operands operands;
  for (const ExprPtr& test : tests) {
    const auto* comparison = test->As<expr::Comparison>();
    if (comparison == nullptr || comparison->op != CompareOp::kEqual || !test->is_volatile())
      return std::nullopt;
    const Operands sides = AsCompared(test->args(), context_);
    if (operands.empty()) operands.push_back(sides[0]);
    if (!sides[0]->Equals(*operands[0])) return std::nullopt;
    operands.push_back(sides[1]);
  }
  return operands;
}

NodePtr ExpressionWriter::WriteOr(const ExprPtr& e) {
  const auto list = SharedSubject(e->args());
  return syntax::Make(list ? Operator::kIn : Operator::kOr, WriteAll(list.value_or(e->args())));
}

NodePtr ExpressionWriter::WriteCase(const ExprPtr& e) {
  Operands conditions, results, operands;
  for (size_t i = 0; i < e->args().size(); ++i)
    (i % 2 == 0 && i + 1 < e->args().size() ? conditions : results).push_back(e->arg(i));
  results = AsCombined(results, context_);
  const auto simple = conditions.size() > 1 ? SharedSubject(conditions) : std::nullopt;
  if (simple) operands.push_back(simple->front());
  for (size_t i = 0; i < conditions.size(); ++i)
    Extend(&operands, std::array{simple ? (*simple)[i + 1] : conditions[i], results[i]});
  operands.push_back(results.back());
  return syntax::Make(simple ? Operator::kSimpleCase : Operator::kCase, WriteAll(operands));
}

std::vector<syntax::SortItem> ExpressionWriter::WriteKeys(std::span<const ExprPtr> keys,
                                                          const std::vector<SortOrder>& order) {
  std::vector<syntax::SortItem> items;
  for (size_t i = 0; i < keys.size(); ++i)
    items.push_back({.expr = Write(keys[i]),
                     .descending = order[i].descending,
                     .nulls_first = order[i].nulls_first,
                     .is_spelled_out = true});
  return items;
}

NodePtr ExpressionWriter::WriteAggregate(const ExprPtr& e, const expr::Aggregate& aggregate) {
  const CallParts parts = PartsOf(*e);
  syntax::Call call{.distinct = aggregate.distinct,
                    .order_by = WriteKeys(parts.argument_order, aggregate.order)};
  if (parts.filter) call.filter = Write(parts.filter);
  if (const auto* window = e->As<expr::Window>()) {
    call.ignore_nulls = window->ignore_nulls;
    call.over = WriteWindow(parts, *window);
  }
  return WriteRegistered(e, *aggregate.function, parts.arguments, std::move(call));
}

syntax::WindowSpec ExpressionWriter::WriteWindow(const CallParts& parts,
                                                 const expr::Window& window) {
  Operands keys(parts.order_by.begin(), parts.order_by.end());
  const auto offset = [&](const FrameBound& bound, const ExprPtr& arg) -> NodePtr {
    if (!bound.has_offset()) return nullptr;
    if (arg == nullptr) return syntax::Make(syntax::Literal{Value::Int64(bound.offset)});
    if (window.frame.unit != WindowFrame::Unit::kRange) return Write(arg);
    const auto [key, distance] = TakeApart(arg, context_);
    keys = {key};
    return Write(distance);
  };
  syntax::WindowSpec spec{.partition_by = WriteAll(parts.partition_by)};
  if (window.frame != WindowFrame()) {
    spec.frame = {window.frame, offset(window.frame.start, parts.frame_start),
                  offset(window.frame.end, parts.frame_end)};
  }
  spec.order_by = WriteKeys(keys, window.order);
  return spec;
}

NodePtr ExpressionWriter::WriteSubquery(const ExprPtr& e, const expr::Subquery& subquery) {
  PlanPtr plan = subquery.plan;
  NodeList operands;
  if (subquery.kind == SubqueryKind::kAny) {
    // The binder has put a Project on top, to cast the columns.
    plan::Project project = *plan->As<plan::Project>();
    for (Computed& column : project.columns) {
      const Operands sides = AsCompared(std::array{e->arg(operands.size()), column.expr}, context_);
      operands.push_back(Write(sides[0]));
      column.expr = sides[1];
    }
    plan = PlanNode::Make(std::move(project), plan->inputs());
    if (operands.size() > 1) operands = {syntax::Make(Operator::kRow, operands)};
  }
  const auto query =
      std::make_shared<const syntax::Query>(syntax::Query{place_.SubqueryText(plan)});
  return syntax::Make(syntax::Subquery{subquery.kind, query, subquery.op}, std::move(operands));
}

}  // namespace bowstring::printer
