// UNPIVOT puts the names, and each group of columns, in a list, and unnests the lists side by side:
//
//   UNPIVOT t ON a, b   =>   SELECT rest, unnest(['a', 'b']) AS name, unnest([a, b]) AS value
#include <arrow/type.h>

#include "binder/builder.h"
#include "common/collections.h"
#include "functions/coercion.h"

namespace bowstring {
namespace {

// What one input row gives to one output row.
struct UnpivotEntry {
  std::string name;
  std::vector<ExprPtr> values;
};

// An expression goes by the name of the one column that it uses.
Result<std::string> UnpivotedName(const Reference& value, const Binder& scope, Span span) {
  if (value.field) return std::string(value.field->name());
  std::vector<std::string> names;
  for (const ColumnId id : ColumnsOf(value.expr)) {
    const int index = scope.columns().IndexOf(id);
    if (index >= 0) names.push_back(scope.columns().field(index).name());
  }
  if (names.size() == 1) return std::move(names[0]);
  if (scope.stand_ins() > 0) return std::string();
  return Error(ErrorCode::kInvalidQuery, "this uses ", names.size(),
               " columns, so UNPIVOT has no name for it")
      .At(span)
      .Hint("give it one with AS")
      .ToStatus();
}

Result<UnpivotEntry> BindUnpivotEntry(const syntax::NodePtr& item, size_t width, Binder* scope) {
  const auto* alias = item->As<syntax::Alias>();
  const syntax::NodePtr& whole = alias != nullptr ? item->args[0] : item;
  const syntax::NodeList parts =
      whole->Is(syntax::Operator::kRow) ? whole->args : syntax::NodeList{whole};
  if (parts.size() != width) {
    return Error(ErrorCode::kInvalidQuery, "UNPIVOT makes ", width,
                 width == 1 ? " column" : " columns", " of values, but this has ", parts.size())
        .At(item->span)
        .ToStatus();
  }
  UnpivotEntry entry;
  std::vector<std::string> names;
  for (const syntax::NodePtr& part : parts) {
    ASSIGN_OR_RETURN(const Reference value, scope->BindReference(part));
    entry.values.push_back(value.expr);
    if (alias != nullptr) continue;
    ASSIGN_OR_RETURN(names.emplace_back(), UnpivotedName(value, *scope, part->span));
  }
  entry.name = alias != nullptr ? alias->name.text : JoinTexts(names, "_");
  return entry;
}

Result<Computed> UnpivotedList(const Identifier& name, const std::vector<ExprPtr>& values,
                               const BindContext& context) {
  if (const auto common = CommonType(Map(values, ArgumentOf)); !common.ok()) {
    Diagnostic failure = Diagnostic::From(common.status());
    failure.detail = "UNPIVOT puts them in one column";
    failure.hint = "cast them to one type, as in ON a::VARCHAR, b";
    return failure.ToStatus();
  }
  ASSIGN_OR_RETURN(const ExprPtr list, MakeCall("list_value", values, {context.time_zone}));
  return Computed{SQLField(arrow::field(name.text, list->type().field(0).type.ToArrow())), list};
}

}  // namespace

Result<Relation> Builder::Unpivot(const Relation& input, const syntax::Unpivot& unpivot) const {
  Binder scope = Scope(input.names, {"UNPIVOT"}, {input.plan});
  std::vector<ExprPtr> names;
  std::vector<std::vector<ExprPtr>> values(unpivot.values.size());
  ColumnSet used;
  for (const syntax::NodePtr& written : unpivot.columns) {
    ASSIGN_OR_RETURN(const syntax::NodeList items, scope.ExpandItem(written));
    for (const syntax::NodePtr& item : items) {
      ASSIGN_OR_RETURN(const UnpivotEntry entry, BindUnpivotEntry(item, values.size(), &scope));
      names.push_back(MakeLiteral(Value::String(entry.name)));
      for (size_t i = 0; i < values.size(); ++i) {
        values[i].push_back(entry.values[i]);
        CollectColumns(entry.values[i], &used);
      }
    }
  }
  if (names.empty()) return Error(ErrorCode::kInvalidQuery, "UNPIVOT needs a column").ToStatus();

  plan::Unnest unnest;
  std::vector<ExprPtr> has_values;
  ASSIGN_OR_RETURN(unnest.lists.emplace_back(Compute(names[0])),
                   UnpivotedList(unpivot.name, names, scope.context()));
  for (size_t i = 0; i < values.size(); ++i) {
    ASSIGN_OR_RETURN(Computed list, UnpivotedList(unpivot.values[i], values[i], scope.context()));
    if (!unpivot.includes_nulls) has_values.push_back(MakeNot(MakeIsNull(MakeColumn(list.field))));
    unnest.lists.push_back(std::move(list));
  }
  std::vector<SQLField> fields = input.Visible();
  std::erase_if(fields, [&](const SQLField& field) { return used.contains(field.id()); });
  Extend(&fields, Map(unnest.lists, std::mem_fn(&Computed::field)));
  const PlanPtr plan = MakeFilter(PlanNode::Make(std::move(unnest), {input.plan}), has_values);
  return Alias({plan, SQLSchema(std::move(fields))}, {});
}

}  // namespace bowstring
