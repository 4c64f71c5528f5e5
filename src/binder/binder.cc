// Binding operators, casts and subqueries.
#include "binder/binder.h"

#include <chrono>

#include <arrow/type.h>

#include "binder/definitions.h"
#include "common/collections.h"
#include "common/limits.h"
#include "functions/coercion.h"
#include "functions/conditionals.h"
#include "runtime/recursion.h"
#include "runtime/steps.h"

namespace bowstring {

using syntax::NodeList;
using syntax::NodePtr;
using syntax::Operator;

namespace {

Status CheckWidth(size_t expected, size_t actual) {
  if (expected == actual) return Status::OK();
  return Error(ErrorCode::kInvalidQuery, "a row of ", actual, " columns stands where ", expected,
               expected == 1 ? " is" : " are", " expected")
      .ToStatus();
}

Result<LogicalType> TypeToCompareIn(CompareOp op, const std::vector<ExprPtr>& sides) {
  const bool is_ordering = Mirrored(op) != op;
  return (is_ordering ? OrderingType : ComparisonType)(Map(sides, ArgumentOf));
}

}  // namespace

LogicalType InSessionZone(const LogicalType& type, const BindContext& context) {
  if (type.zone() != "UTC") return type;
  return LogicalType::Timestamp(type.unit(), context.time_zone);
}

Environment Environment::InZone(std::string time_zone) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {
      {std::move(time_zone), std::chrono::duration_cast<std::chrono::microseconds>(now).count()}};
}

ExprPtr PendingCalls::Add(const ExprPtr& call, const LogicalType& type) {
  const auto [entry, is_new] = positions.emplace(call, columns.size());
  if (is_new) {
    columns.push_back({SQLField::Unnamed(type), call});
    ids.insert(columns.back().field.id());
  }
  return MakeColumn(columns[entry->second].field, call->span());
}

Binder::Binder(const Environment& environment, SQLSchema columns, Binder* outer, Clause clause,
               std::vector<PlanPtr> inputs)
    : environment_(environment),
      columns_(std::move(columns)),
      outer_(outer),
      clause_(clause),
      inputs_(std::move(inputs)) {}

Binder::Binder(Binder&& other) noexcept = default;
Binder::~Binder() = default;

Result<ExprPtr> Binder::Bind(const NodePtr& node) {
  CheckStackDepth();
  if (environment_.doubtful_handles != nullptr && !term_ && !node->Is(Operator::kAnd) &&
      !node->Is(Operator::kOr) && !node->Is(Operator::kNot))
    return BindTerm(node);
  const size_t before = stand_ins();
  return Checked(BindNode(node), node->span, before);
}

Result<ExprPtr> Binder::Checked(Result<ExprPtr> bound, Span span, size_t stand_ins_before) const {
  ASSIGN_OR_RETURN(ExprPtr e, Recover(WithSpan(std::move(bound), span), stand_ins_before));
  // Aliases that use each other twice can double an expression, or its type, with each step.
  RETURN_IF_ERROR(limits::kExpressionNodes.Check(e->node_count(), span));
  RETURN_IF_ERROR(limits::kExpressionDepth.Check(e->depth(), span));
  if (!e->Is<expr::Column>()) RETURN_IF_ERROR(WithSpan(CheckTypeSize(e->type()), span));
  return e;
}

Result<Binder::Args> Binder::BindAll(const NodeList& nodes) {
  return TryMap(nodes, [&](const NodePtr& node) { return Bind(node); });
}

Result<ExprPtr> Binder::BindCondition(const NodePtr& node) {
  const OnExit leave(
      [this, was = std::exchange(is_in_condition_, true)] { is_in_condition_ = was; });
  ASSIGN_OR_RETURN(const ExprPtr bound, Bind(node));
  if (ImplicitCastCost(ArgumentOf(bound), LogicalType::Boolean()))
    return MakeCast(bound, LogicalType::Boolean(), context());
  return Recover(
      Error(ErrorCode::kTypeMismatch, "a condition must be BOOLEAN, not ", bound->type().name())
          .At(node->span)
          .ToStatus(),
      stand_ins());
}

Result<Value> Binder::BindConstant(const NodePtr& node, const std::optional<LogicalType>& type) {
  ASSIGN_OR_RETURN(const ExprPtr bound, Bind(node));
  return AsConstant(bound, type, node->span);
}

Result<Value> Binder::AsConstant(const ExprPtr& bound, const std::optional<LogicalType>& type,
                                 Span span) const {
  const Value* value = LiteralOf(bound);
  if (value == nullptr) {
    return Error(ErrorCode::kInvalidQuery, clause_.name, " needs a constant here")
        .At(span)
        .ToStatus();
  }
  if (!type) return *value;
  if (ImplicitCastCost(ArgumentOf(bound), *type))
    return WithSpan(CastValue(*value, *type, context()), span);
  return Error(ErrorCode::kTypeMismatch, clause_.name, " needs ", type->name(), " here, not ",
               value->type().name())
      .At(span)
      .ToStatus();
}

Result<Binder::Args> Binder::CastAll(Args args, const Result<LogicalType>& type) const {
  RETURN_IF_ERROR(type);
  for (ExprPtr& arg : args) {
    ASSIGN_OR_RETURN(arg, MakeCast(arg, *type, context()));
  }
  return args;
}

Result<ExprPtr> Binder::BindNode(const NodePtr& node) {
  const NodeList& args = node->args;
  const auto misplaced = [&](const char* what) {
    return Error(ErrorCode::kInvalidQuery, what, " can only be a whole item of a select list")
        .ToStatus();
  };
  return std::visit<Result<ExprPtr>>(
      Overloaded{
          [&](const syntax::Literal& literal) { return MakeLiteral(literal.value, node->span); },
          [&](const syntax::Parameter& parameter) -> Result<ExprPtr> {
            const auto found = environment_.parameters.find(parameter.name);
            if (found != environment_.parameters.end())
              return MakeLiteral(found->second, node->span);
            if (environment_.trace != nullptr) {
              ++environment_.trace->stand_ins;
              return MakeLiteral(Value());
            }
            return Error(ErrorCode::kInvalidArgument, "no value was given for $", parameter.name)
                .ToStatus();
          },
          [&](Operator op) { return BindOperator(op, *node); },
          [&](const syntax::Comparison& c) { return BindComparison(c.op, args[0], args[1]); },
          [&](const syntax::Call& call) {
            return syntax::IsInfix(*node) ? BindChain(*node) : BindMacroOrCall(call, *node);
          },
          [&](const syntax::Cast& cast) -> Result<ExprPtr> {
            ASSIGN_OR_RETURN(const LogicalType type, ResolveType(cast.type, context()));
            ASSIGN_OR_RETURN(const ExprPtr operand, Bind(args[0]));
            return MakeCast(operand, type, context(), cast.mode);
          },
          [&](const syntax::Struct& literal) { return BindStruct(literal.names, args); },
          [&](const syntax::Subquery& subquery) { return BindSubquery(subquery, *node); },
          [&](const syntax::Star&) { return misplaced("a star"); },
          [&](const syntax::Alias&) { return misplaced("an alias"); },
          [&](const syntax::Invalid& invalid) { return invalid.status; },
          [&](const auto&) {
            return BindReference(node).Map([](const Reference& r) { return r.expr; });
          },
      },
      node->payload);
}

Result<ExprPtr> Binder::BindOperator(Operator op, const syntax::Node& node) {
  const NodeList& args = node.args;
  switch (op) {
    case Operator::kAnd:
    case Operator::kOr: {
      ASSIGN_OR_RETURN(const Args terms, TryMap(syntax::TermsOf(node), [&](const NodePtr& arg) {
                         return BindCondition(arg);
                       }));
      return op == Operator::kAnd ? MakeAnd(terms) : MakeOr(terms);
    }
    case Operator::kNot:
      return BindCondition(args[0]).Map(MakeNot);
    case Operator::kIsNull:
      return Bind(args[0]).Map(MakeIsNull);
    case Operator::kIsTrue:
    case Operator::kIsFalse: {
      ASSIGN_OR_RETURN(const ExprPtr operand, BindCondition(args[0]));
      return MakeComparison(CompareOp::kNotDistinct, operand,
                            MakeLiteral(Value::Boolean(op == Operator::kIsTrue)));
    }
    case Operator::kIn:
      return BindIn(args);
    case Operator::kCase:
      return BindCase(args);
    case Operator::kRow:
      return BindStruct(Name(args.size()), args);
    default:
      break;
  }
  // The value is bound once, so that a subquery or a volatile call in it stays one.
  NodePtr value = args[0];
  ColumnSubstitutes stand_in;
  if (!value->Is(Operator::kRow) && value->As<syntax::Literal>() == nullptr) {
    ASSIGN_OR_RETURN(const ExprPtr bound, Bind(value));
    if (op == Operator::kBetween && bound->is_volatile()) {
      ASSIGN_OR_RETURN(Args all, BindAll({args[1], args[2]}));
      all.insert(all.begin(), bound);
      ASSIGN_OR_RETURN(all, CastAll(all, OrderingType(Map(all, ArgumentOf))));
      return MakeCall(BindBetween(all[0]->type()), all, node.span);
    }
    const SQLField field = SQLField::Unnamed(bound->type());
    stand_in.emplace(field.id(), bound);
    value = ResolvedColumn(field, value->span);
  }
  const auto compare = [&](CompareOp how, const NodePtr& with) {
    return syntax::Make(syntax::Comparison{how}, {value, with}, node.span);
  };
  NodeList expanded(args.begin() + 1, args.end());
  if (op == Operator::kBetween) {
    expanded = {compare(CompareOp::kGreaterEqual, args[1]),
                compare(CompareOp::kLessEqual, args[2])};
  } else {
    for (size_t i = 0; i + 1 < expanded.size(); i += 2)
      expanded[i] = compare(CompareOp::kEqual, expanded[i]);
  }
  ASSIGN_OR_RETURN(
      const ExprPtr bound,
      Bind(syntax::Make(op == Operator::kBetween ? Operator::kAnd : Operator::kCase, expanded)));
  return SubstituteColumns(bound, stand_in);
}

Result<Binder::Args> Binder::BindSides(CompareOp op, const NodePtr& left, const NodePtr& right) {
  Args sides;
  ASSIGN_OR_RETURN(sides.emplace_back(), Bind(left));
  expects_text_ = IsText(sides[0]->type()) && right->As<syntax::Column>() != nullptr;
  const Result<ExprPtr> other = Bind(right);
  expects_text_ = false;
  ASSIGN_OR_RETURN(sides.emplace_back(), other);
  return CastAll(sides, TypeToCompareIn(op, sides));
}

// A row in a row compares as its fields would in its place.
Status Binder::BindFields(CompareOp op, const NodePtr& left, const NodePtr& right,
                          std::vector<Args>* pairs) {
  CheckStackDepth();
  if (!left->Is(Operator::kRow) || !right->Is(Operator::kRow))
    return BindSides(op, left, right).Value(&pairs->emplace_back());
  RETURN_IF_ERROR(CheckWidth(left->args.size(), right->args.size()));
  for (size_t i = 0; i < left->args.size(); ++i)
    RETURN_IF_ERROR(BindFields(op, left->args[i], right->args[i], pairs));
  return Status::OK();
}

// Rows compare field by field, so that a NULL makes the answer unknown.
Result<ExprPtr> Binder::BindComparison(CompareOp op, const NodePtr& left, const NodePtr& right) {
  using enum CompareOp;
  std::vector<Args> pairs;
  RETURN_IF_ERROR(BindFields(op, left, right, &pairs));
  const auto compare = [](CompareOp how, const Args& sides) {
    return MakeComparison(how, sides[0], sides[1]);
  };
  const auto each = [&] {
    return Map(pairs, [&](const Args& sides) { return compare(op, sides); });
  };
  if (op == kEqual || op == kNotDistinct) return MakeAnd(each());
  if (op == kNotEqual || op == kDistinct) return MakeOr(each());
  const CompareOp strict = op == kLess || op == kLessEqual ? kLess : kGreater;
  ExprPtr rest = compare(op, pairs.back());
  for (size_t i = pairs.size() - 1; i-- > 0;)
    rest = MakeOr({compare(strict, pairs[i]), MakeAnd({compare(kEqual, pairs[i]), rest})});
  return rest;
}

Result<ExprPtr> Binder::BindIn(const NodeList& args) {
  if (args[0]->Is(Operator::kRow)) {
    RETURN_IF_ERROR(limits::kExpressionNodes.Check(args[0]->size * (args.size() - 1)));
    ASSIGN_OR_RETURN(const Args tests, TryMap(std::span(args).subspan(1), [&](const NodePtr& item) {
                       return BindComparison(CompareOp::kEqual, args[0], item);
                     }));
    return MakeOr(tests);
  }
  ASSIGN_OR_RETURN(const Args bound, BindAll(args));
  // Each item is compared in the type that `=` would use, so the items of one type make one list.
  // A volatile value must be computed once, so all of its items share a type.
  std::optional<LogicalType> shared;
  if (bound[0]->is_volatile()) {
    ASSIGN_OR_RETURN(shared, ComparisonType(Map(bound, ArgumentOf)));
  }
  std::vector<std::pair<LogicalType, Args>> lists;
  for (const ExprPtr& item : std::span(bound).subspan(1)) {
    CountStep();
    LogicalType type = shared.value_or(LogicalType());
    if (!shared) {
      ASSIGN_OR_RETURN(type, ComparisonType(std::array{ArgumentOf(bound[0]), ArgumentOf(item)}));
    }
    auto list = std::ranges::find_if(lists, [&](auto& own) { return own.first == type; });
    if (list == lists.end()) list = lists.insert(list, {type, {bound[0]}});
    list->second.push_back(item);
  }
  Args tests;
  for (const auto& [type, operands] : lists) {
    ASSIGN_OR_RETURN(const Args cast, CastAll(operands, type));
    const auto items = std::span(cast).subspan(1);
    if (items.size() > 1 && std::ranges::all_of(items, LiteralOf)) {
      tests.push_back(BoundExpr::Make(expr::InList{}, cast, LogicalType::Boolean()));
      continue;
    }
    for (const ExprPtr& item : items)
      tests.push_back(MakeComparison(CompareOp::kEqual, cast[0], item));
  }
  return MakeOr(tests);
}

Result<ExprPtr> Binder::BindCase(const NodeList& args) {
  const auto is_condition = [&](size_t i) { return i % 2 == 0 && i + 1 < args.size(); };
  Args bound(args.size());
  std::vector<Argument> results;
  for (size_t i = 0; i < args.size(); ++i) {
    ASSIGN_OR_RETURN(bound[i], is_condition(i) ? BindCondition(args[i]) : Bind(args[i]));
    if (!is_condition(i)) results.push_back(ArgumentOf(bound[i]));
  }
  ASSIGN_OR_RETURN(const LogicalType type, CommonType(results));
  for (size_t i = 0; i < args.size(); ++i) {
    if (is_condition(i)) continue;
    ASSIGN_OR_RETURN(bound[i], MakeCast(bound[i], type, context()));
  }
  return BoundExpr::Make(expr::Case{}, std::move(bound), type);
}

Result<ExprPtr> Binder::BindStruct(const Name& names, const NodeList& values) {
  std::unordered_set<std::string> seen;
  for (const Identifier& name : names) {
    if (name.text.empty() || seen.insert(name.text).second) continue;
    return Error(ErrorCode::kDuplicateColumn, "field ", Quoted(name.text), " is given twice")
        .At(name.span)
        .ToStatus();
  }
  ASSIGN_OR_RETURN(Args fields, BindAll(values));
  return MakeStructOf(Texts(names), std::move(fields));
}

Result<ExprPtr> Binder::BindSubquery(const syntax::Subquery& subquery, const syntax::Node& node) {
  using Kind = SubqueryKind;
  Args operands;
  if (subquery.kind == Kind::kAny) {
    ASSIGN_OR_RETURN(operands,
                     BindAll(node.args[0]->Is(Operator::kRow) ? node.args[0]->args : node.args));
  }
  const syntax::Query& query = *subquery.query;
  ASSIGN_OR_RETURN(const Relation relation,
                   query.frame ? query.frame().Map([&](const Relation& r) { return Enclose(r); })
                               : environment_.plan_subquery(query, this));
  PlanPtr plan = relation.VisiblePlan();
  const std::vector<SQLField> fields = plan->schema().fields();
  LogicalType type = LogicalType::Boolean();
  if (subquery.kind == Kind::kScalar) {
    RETURN_IF_ERROR(CheckWidth(1, fields.size()));
    type = LogicalType::Of(fields[0].type());
  } else if (subquery.kind == Kind::kAny) {
    RETURN_IF_ERROR(CheckWidth(operands.size(), fields.size()));
    if (operands.size() > 1 && subquery.op != CompareOp::kEqual) {
      return Error(ErrorCode::kNotSupported,
                   "a row is compared with a subquery only by IN and NOT IN")
          .ToStatus();
    }
    std::vector<Computed> columns;
    for (size_t i = 0; i < fields.size(); ++i) {
      Args sides = {operands[i], MakeColumn(fields[i])};
      ASSIGN_OR_RETURN(sides, CastAll(sides, TypeToCompareIn(subquery.op, sides)));
      operands[i] = sides[0];
      columns.push_back(sides[1]->Is<expr::Column>() ? PassThrough(fields[i]) : Compute(sides[1]));
    }
    plan = PlanNode::Make(plan::Project{std::move(columns)}, {plan});
  }
  // A key that repeats a subquery of the select list means that one.
  const auto [earlier, is_new] = subqueries_.try_emplace(
      query.frame ? Concat(std::bit_cast<uintptr_t>(&query)) : query.text, plan);
  const auto type_of = [](const SQLField& field) { return field.logical_type().name(); };
  if (!is_new && clause_.keys && OuterColumns(earlier->second) == OuterColumns(plan) &&
      Map(earlier->second->schema().fields(), type_of) == Map(plan->schema().fields(), type_of))
    plan = earlier->second;
  return BoundExpr::Make(expr::Subquery{subquery.kind, plan, subquery.op}, std::move(operands),
                         type, node.span);
}

}  // namespace bowstring
