#include "binder/pivot_headings.h"

#include <algorithm>

#include "binder/comparisons.h"
#include "binder/macro_scope.h"
#include "binder/plan_parts.h"
#include "common/collections.h"
#include "common/limits.h"
#include "functions/coercion.h"
#include "plan/collation.h"
#include "runtime/steps.h"
#include "types/enum.h"

namespace bowstring {
namespace {

Result<PivotHeading> HeadingOf(const std::vector<Value>& values, const BindContext& context) {
  CountStep();
  std::vector<std::string> parts;
  for (const Value& value : values) {
    ASSIGN_OR_RETURN(const Value text, CastValue(value, LogicalType::Varchar(), context));
    parts.emplace_back(text.is_null() ? "NULL" : text.text());
  }
  return PivotHeading{JoinTexts(parts, "_"),
                      Map(values, [](const Value& value) { return MakeLiteral(value); })};
}

// A bare word stands for its text, unless it is a parameter of the macro around it.
Result<Value> BindListedValue(const syntax::NodePtr& node, Binder* scope) {
  const auto* word = node->As<syntax::Column>();
  const MacroScope* macro = scope->environment().macro;
  if (word == nullptr || word->name.size() > 1 || (macro && macro->HasParameter(word->name[0])))
    return scope->BindConstant(node);
  return Value::String(word->name[0].text);
}

Result<PivotHeading> BindListedHeading(const syntax::NodePtr& item, size_t width, Binder* scope) {
  const auto* alias = item->As<syntax::Alias>();
  const syntax::NodePtr& whole = alias != nullptr ? item->args[0] : item;
  const syntax::NodeList parts =
      whole->Is(syntax::Operator::kRow) ? whole->args : syntax::NodeList{whole};
  RETURN_IF_ERROR(WithSpan(CheckWidth(width, parts.size()), item->span));
  ASSIGN_OR_RETURN(const auto values,
                   TryMap(parts, [&](const auto& part) { return BindListedValue(part, scope); }));
  ASSIGN_OR_RETURN(PivotHeading heading, HeadingOf(values, scope->context()));
  if (alias != nullptr) heading.name = alias->name.text;
  return heading;
}

Result<std::vector<Value>> LabelsOfEnum(const syntax::NodePtr& node, Binder* scope) {
  ASSIGN_OR_RETURN(const ExprPtr example, scope->Bind(node));
  const LogicalType& type = example->type();
  if (type.id() != TypeId::kEnum) {
    return Error(ErrorCode::kTypeMismatch, "PIVOT takes its values from an ENUM, not from ",
                 type.name())
        .At(node->span)
        .ToStatus();
  }
  std::vector<Value> labels;
  for (size_t i = 0; i < type.labels().size(); ++i)
    labels.push_back(Value::String(type.labels().label(i)));
  return labels;
}

// The distinct values but NULL, up to one more than there may be columns.
Result<PlanPtr> DistinctValues(const PlanPtr& rows, const ExprPtr& value, bool keeps_order) {
  const Computed key = Compute(KeyOf(value));
  RETURN_IF_ERROR(CheckComparable(key.expr->type(), value->span()));
  plan::Aggregate distinct{{key}};
  SQLField shown = key.field;
  if (HasCollatedType(value)) {
    // As in a group, the spelling that is first by its bytes.
    ASSIGN_OR_RETURN(const ExprPtr text, MakeCast(value, LogicalType::Varchar(), {}));
    ASSIGN_OR_RETURN(const ExprPtr least, MakeCall("min", {text}, {}));
    shown = distinct.aggregates.emplace_back(Compute(least)).field;
  }
  PlanPtr plan;
  if (keeps_order) {
    const Appended place = AppendRowNumber(rows);
    ASSIGN_OR_RETURN(const Computed first, MakeCall("min", {place.column()}, {}).Map(Compute));
    distinct.aggregates.push_back(first);
    plan = SortBy(PlanNode::Make(std::move(distinct), {place.plan}), MakeColumn(first.field));
  } else {
    plan = PlanNode::Make(std::move(distinct), {rows});
  }
  plan = MakeFilter(plan, {MakeNot(MakeIsNull(MakeColumn(key.field)))});
  plan = PlanNode::Make(plan::Limit{static_cast<int64_t>(limits::kColumns.most) + 1}, {plan});
  return KeepColumns(plan, {shown});
}

Result<PlanPtr> ValuesOfSubquery(const syntax::Query& query, Binder* scope) {
  ASSIGN_OR_RETURN(const Relation rows, scope->environment().plan_subquery(query, scope));
  const std::vector<SQLField> fields = rows.Visible();
  if (fields.size() == 1) return DistinctValues(rows.plan, MakeColumn(fields[0]), true);
  return Error(ErrorCode::kInvalidQuery, "PIVOT takes its values from a query of one column, not ",
               fields.size())
      .ToStatus();
}

// A key is compared with its values as `=` would, or as text if `=` would refuse them.
Status CastToOneType(size_t position, PivotHeadings* headings, const BindContext& context) {
  std::vector sides = {headings->keys[position]};
  for (const PivotHeading& heading : headings->all) sides.push_back(heading.values[position]);
  if (HasCollatedType(sides[0])) {
    const LogicalType collated = sides[0]->type();
    for (ExprPtr& side : sides) {
      ASSIGN_OR_RETURN(side, MakeCast(side, collated, context).Map(KeyOf));
    }
  }
  const auto cast_to = [&](const LogicalType& type) {
    return TryMap(sides, [&](const ExprPtr& side) { return MakeCast(side, type, context); });
  };
  const Result<LogicalType> common = ComparisonType(Map(sides, ArgumentOf));
  auto cast = cast_to(common.ValueOr(LogicalType::Varchar()));
  if (!cast.ok() || !std::ranges::all_of(std::span(*cast).subspan(1), LiteralOf))
    cast = cast_to(LogicalType::Varchar());
  RETURN_IF_ERROR(cast);
  headings->keys[position] = (*cast)[0];
  for (size_t i = 0; i < headings->all.size(); ++i)
    headings->all[i].values[position] = (*cast)[i + 1];
  return Status::OK();
}

Result<PivotHeadings> BindPivotItem(const syntax::PivotColumn& item, const PlanPtr& input,
                                    Binder* scope, const ValueFinder& find_values) {
  PivotHeadings headings;
  ASSIGN_OR_RETURN(headings.keys,
                   TryMap(item.keys, [&](const syntax::NodePtr& key) { return scope->Bind(key); }));
  const size_t stand_ins = scope->stand_ins();
  ASSIGN_OR_RETURN(headings.all, TryMap(item.values, [&](const syntax::NodePtr& value) {
                     return BindListedHeading(value, item.keys.size(), scope);
                   }));
  std::optional<std::vector<Value>> found = std::vector<Value>();
  if (item.enumeration) {
    ASSIGN_OR_RETURN(found, LabelsOfEnum(item.enumeration, scope));
  } else if (item.values.empty()) {
    ASSIGN_OR_RETURN(const PlanPtr values, item.query
                                               ? ValuesOfSubquery(*item.query, scope)
                                               : DistinctValues(input, headings.keys[0], false));
    ASSIGN_OR_RETURN(found, WithSpan(find_values(values), item.keys[0]->span));
  }
  // In check mode, a parameter among the values has none.
  headings.are_known = found.has_value() && scope->stand_ins() == stand_ins;
  if (!found) return headings;
  RETURN_IF_ERROR(limits::kColumns.Check(found->size(), item.keys[0]->span));
  for (const Value& value : *found) {
    ASSIGN_OR_RETURN(headings.all.emplace_back(), HeadingOf({value}, scope->context()));
  }
  if (item.values.empty() && !item.query && !item.enumeration)
    std::ranges::stable_sort(headings.all, {}, &PivotHeading::name);
  for (size_t i = 0; i < headings.keys.size(); ++i)
    RETURN_IF_ERROR(CastToOneType(i, &headings, scope->context()));
  return headings;
}

}  // namespace

Result<PivotHeadings> BindPivotHeadings(const std::vector<syntax::PivotColumn>& items,
                                        const PlanPtr& input, Binder* scope,
                                        const ValueFinder& find_values) {
  PivotHeadings product{.all = {{}}};
  for (const syntax::PivotColumn& item : items) {
    ASSIGN_OR_RETURN(const PivotHeadings next, BindPivotItem(item, input, scope, find_values));
    const size_t count = product.all.size() * next.all.size();
    RETURN_IF_ERROR(limits::kColumns.Check(count, item.keys[0]->span));
    RETURN_IF_ERROR(limits::kPlanTerms.Check(count * (product.keys.size() + next.keys.size())));
    std::vector<PivotHeading> all;
    for (const PivotHeading& first : product.all) {
      for (const PivotHeading& second : next.all) {
        CountStep();
        PivotHeading& both = all.emplace_back(first);
        both.name += (product.keys.empty() ? "" : "_") + second.name;
        Extend(&both.values, second.values);
      }
    }
    product.all = std::move(all);
    Extend(&product.keys, next.keys);
    product.are_known &= next.are_known;
  }
  return product;
}

}  // namespace bowstring
