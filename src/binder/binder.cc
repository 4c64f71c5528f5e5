// Binding operators, casts and constants.
#include "binder/binder.h"

#include <chrono>

#include <arrow/type.h>

#include "binder/advice/cursor_scope.h"
#include "binder/advice/name_index.h"
#include "binder/definitions.h"
#include "common/collections.h"
#include "common/limits.h"
#include "functions/coercion.h"
#include "functions/conditionals.h"
#include "runtime/recursion.h"

namespace bowstring {

using syntax::NodeList;
using syntax::NodePtr;
using syntax::Operator;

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
  Result<ExprPtr> bound = BindNode(node);
  NoteScope(this, node->span);
  return Checked(std::move(bound), node->span, before);
}

Result<ExprPtr> Binder::Checked(Result<ExprPtr> bound, Span span, size_t stand_ins_before) const {
  if (environment_.index() != nullptr && stand_ins() != stand_ins_before)
    environment_.index()->masked.push_back({span, bound.ValueOr(nullptr)});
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

Result<ExprPtr> Binder::BindCondition(const NodePtr& node, bool is_term) {
  const OnExit leave(
      [this, was = std::exchange(is_in_condition_, true)] { is_in_condition_ = was; });
  if (node->has_columns) {
    ASSIGN_OR_RETURN(NodeList terms, ExpandColumns(node));
    return Bind(syntax::Make(Operator::kAnd, std::move(terms), node->span));
  }
  ASSIGN_OR_RETURN(const ExprPtr bound, Bind(node));
  return AsCondition(bound, node->span, is_term);
}

Result<ExprPtr> Binder::AsCondition(const ExprPtr& bound, Span span, bool is_term) const {
  // `a = 1 OR 2` and `SET a = 1 AND b = 2` are mistakes, and a DataFrame's `~a` may mean bits.
  const bool converts = !is_term && environment_.notes != nullptr &&
                        (IsInteger(bound->type()) || bound->type().id() == TypeId::kJson);
  if (converts || ImplicitCastCost(ArgumentOf(bound), LogicalType::Boolean()))
    return MakeCast(bound, LogicalType::Boolean(), context());
  return Recover(
      Error(ErrorCode::kTypeMismatch, "a condition must be BOOLEAN, not ", bound->type().name())
          .At(span)
          .ToStatus(),
      stand_ins());
}

Result<Value> Binder::BindConstant(const NodePtr& node, const std::optional<LogicalType>& type) {
  ASSIGN_OR_RETURN(const ExprPtr bound, Bind(node));
  return AsConstant(bound, type, node->span);
}

Result<Value> Binder::AsConstant(const ExprPtr& bound, const std::optional<LogicalType>& type,
                                 Span span) const {
  if (bound->is_volatile() || bound->has_subquery() || !ColumnsOf(bound).empty()) {
    return Error(ErrorCode::kInvalidQuery, clause_.name, " needs a constant here")
        .At(span)
        .ToStatus();
  }
  ASSIGN_OR_RETURN(Value value, LiteralOf(bound) != nullptr
                                    ? Value(*LiteralOf(bound))
                                    : WithSpan(EvaluateConstant(bound), span));
  if (!type) return value;
  if (ImplicitCastCost({value.type(), value}, *type))
    return WithSpan(CastValue(value, *type, context()), span);
  return Error(ErrorCode::kTypeMismatch, clause_.name, " needs ", type->name(), " here, not ",
               value.type().name())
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
              // The hole of a syntax error keeps the parts that could be parsed.
              RETURN_IF_ERROR(BindAll(args));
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
            if (cast.is_collate && !IsTextual(operand->type()) && !IsNull(operand->type())) {
              return Error(ErrorCode::kTypeMismatch, "COLLATE takes text, not ",
                           operand->type().name())
                  .ToStatus();
            }
            return MakeCast(operand, type, context(), cast.mode);
          },
          [&](const syntax::Struct& literal) { return BindStruct(literal.names, args); },
          [&](const syntax::Subquery& subquery) { return BindSubquery(subquery, *node); },
          [&](const syntax::Lambda&) {
            return Error(ErrorCode::kInvalidQuery,
                         "a lambda can only be the second argument of list_transform, list_filter "
                         "or list_reduce")
                .ToStatus();
          },
          [&](const syntax::Star& star) -> Result<ExprPtr> {
            if (star.qualifier.empty() || !star.except.empty() || !star.renames.empty() ||
                !args.empty())
              return misplaced("a star");
            ASSIGN_OR_RETURN(ExprPtr row, BindWholeRow(star.qualifier));
            if (row == nullptr) return Here().UnknownRelation(star.qualifier);
            return row;
          },
          [&](const syntax::Columns&) { return NotAllowed("COLUMNS", node->span); },
          [&](const syntax::Unpack&) { return NotAllowed("COLUMNS", node->span); },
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
                         return BindCondition(arg, true);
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

}  // namespace bowstring
