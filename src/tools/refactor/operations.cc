#include "tools/refactor/operations.h"

#include "common/collections.h"
#include "common/identifier.h"
#include "types/collation.h"

namespace bowstring {
namespace {

// Types of one family compare, sort and compute alike, but for their range.
std::string FamilyOf(const LogicalType& type) {
  if (IsNumeric(type) || IsWideDecimal(type)) return "number";
  if (type.id() == TypeId::kTimestamp) return type.zone().empty() ? "timestamp" : "instant";
  return type.num_fields() > 0 ? Concat("nested ", static_cast<int>(type.id())) : type.name();
}

std::string FamiliesOfArguments(const BoundExpr& e) {
  return JoinTexts(Map(e.args(), [](const ExprPtr& arg) { return FamilyOf(arg->type()); }));
}

bool KeepsValues(const LogicalType& from, const LogicalType& to) {
  if (IsNull(from) || (IsText(to) && IsInteger(from))) return true;
  if (IsNumeric(from) && IsFloating(to)) return true;
  if (IsExactNumber(from) && IsExactNumber(to)) return from.scale() <= to.scale();
  return from.id() == TypeId::kTimestamp && FamilyOf(from) == FamilyOf(to) &&
         from.unit() <= to.unit();
}

// 5, 5.0 and 5.00 are one number.
std::string ConstantOf(const Value& value) {
  if (value.is_null()) return "null";
  std::string text = IsNumeric(value.type()) ? ValueText(value) : LiteralText(value);
  if (IsNumeric(value.type()) && text.find('.') != std::string::npos &&
      text.find('e') == std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return Concat("constant ", FamilyOf(value.type()), " ", text);
}

std::string OrdersOf(const std::vector<SortOrder>& orders) {
  return JoinTexts(Map(orders, [](SortOrder order) { return OrderingOf({}, order); }));
}

std::string CallOf(const expr::Aggregate& call, const BoundExpr& e) {
  const bool only_counts = call.function->id == FunctionId::kCount && e.Is<expr::Aggregate>();
  return Concat("aggregate ", call.function->name, " ", call.distinct, call.has_filter,
                OrdersOf(call.order), only_counts ? "" : FamiliesOfArguments(e));
}

std::string WindowOf(const expr::Window& window, const BoundExpr& e) {
  const auto bound = [](const FrameBound& own) {
    return Concat(" ", static_cast<int>(own.kind), " ", own.offset, " ", own.varies);
  };
  const WindowFrame& frame = window.frame;
  return Concat("window ", window.ignore_nulls, window.partition_count, OrdersOf(window.order),
                static_cast<int>(frame.unit), static_cast<int>(frame.exclusion), bound(frame.start),
                bound(frame.end), CallOf(window.call, e));
}

}  // namespace

std::string OrderingOf(const LogicalType& type, SortOrder order) {
  return Concat(FamilyOf(type), " ", order.descending, order.nulls_first);
}

std::string OperationOf(const BoundExpr& e) {
  return std::visit(
      Overloaded{
          [](const expr::Literal& literal) { return ConstantOf(literal.value); },
          [&](const expr::Call& call) {
            const bool drops_fraction = call.function->name.starts_with('/') && IsInteger(e.type());
            return Concat("call ", call.function->name, " ", drops_fraction,
                          FamiliesOfArguments(e));
          },
          [&](const expr::Cast& cast) {
            const LogicalType& from = e.arg(0)->type();
            if (KeepsValues(from, e.type())) return std::string();
            return Concat("cast ", static_cast<int>(cast.mode), FamilyOf(from), e.type().name());
          },
          [&](const expr::GetField& field) {
            const std::string& name = e.arg(0)->type().field(field.index).name;
            return name.empty() ? Concat("field at ", field.index) : "field " + Quoted(name);
          },
          [&](const expr::MakeStruct&) {
            const auto name = [](const LogicalType::Field& field) { return Quoted(field.name); };
            return "struct " + JoinTexts(Map(e.type().fields(), name));
          },
          [&](const expr::Comparison& comparison) {
            const bool is_equality =
                comparison.op == Mirrored(comparison.op) && !IsCollated(e.arg(0)->type());
            return Concat("compare ", static_cast<int>(comparison.op),
                          is_equality ? "" : FamiliesOfArguments(e));
          },
          [](const expr::Lambda& lambda) {
            return Concat("lambda ", static_cast<int>(lambda.kind), " ", lambda.level);
          },
          [](const expr::Parameter& own) {
            return Concat("parameter ", own.level, " ", own.index);
          },
          [&](const expr::Aggregate& call) { return CallOf(call, e); },
          [&](const expr::Window& window) { return WindowOf(window, e); },
          [](const expr::Subquery& own) {
            return Concat("subquery ", static_cast<int>(own.kind), static_cast<int>(own.op));
          },
          [&](const auto&) { return Concat("node ", e.payload().index()); },
      },
      e.payload());
}

}  // namespace bowstring
