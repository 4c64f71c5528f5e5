// The steps that turn a frame's rows into columns, and its columns into rows.
#include "binder/step_input.h"
#include "common/collections.h"
#include "plan/plan_util.h"

namespace bowstring {

Result<Relation> BindOver(const StepInput& input, const PivotOptions& pivot,
                          const ValueFinder& find_values) {
  ASSIGN_OR_RETURN(const syntax::NodeList keys, input.Expand(pivot.on));
  if (keys.empty())
    return Error(ErrorCode::kInvalidArgument, "there is no column to pivot on").ToStatus();
  if (!pivot.on_values.empty() && (pivot.on_values.size() != keys.size() ||
                                   std::ranges::any_of(pivot.on_values, &std::vector<Expr>::empty)))
    return Error(ErrorCode::kInvalidArgument, "each column to pivot on needs its values")
        .ToStatus();
  syntax::Pivot clauses;
  for (size_t i = 0; i < keys.size(); ++i) {
    clauses.on.push_back({.keys = {WithoutAlias(keys[i])}});
    if (!pivot.on_values.empty())
      clauses.on.back().values = Map(pivot.on_values[i], [](const Expr& e) { return e.node(); });
  }
  ASSIGN_OR_RETURN(clauses.aggregates, input.Expand(pivot.values));
  ASSIGN_OR_RETURN(clauses.group_by, input.Expand(pivot.index));
  return input.builder.Pivot(input.frame, clauses, find_values);
}

Result<Relation> BindOver(const StepInput& input, const UnpivotOptions& unpivot) {
  if (unpivot.variable_name.empty() || unpivot.value_name.empty())
    return Error(ErrorCode::kInvalidArgument, "a column's name cannot be empty").ToStatus();
  syntax::Unpivot clauses{.name = {unpivot.variable_name},
                          .values = {{unpivot.value_name}},
                          .includes_nulls = unpivot.keeps_nulls};
  ASSIGN_OR_RETURN(clauses.columns, input.Expand(unpivot.on));
  ASSIGN_OR_RETURN(const std::vector<SQLField> index, input.ResolveAll(unpivot.index));
  if (const SQLSchema kept(index); unpivot.on.empty()) {
    for (const SQLField& field : input.frame.Visible()) {
      if (kept.IndexOf(field.id()) < 0) clauses.columns.push_back(ResolvedColumn(field));
    }
  }
  ASSIGN_OR_RETURN(Relation rows, input.builder.Unpivot(input.frame, clauses));
  if (index.empty()) return rows;

  syntax::NodeList items;
  for (const SQLField& field : index) {
    const int place = rows.names.IndexOf(field.id());
    if (place < 0) {
      return Error(ErrorCode::kInvalidQuery, "column ", Quoted(field.name()),
                   " cannot both stay and become rows")
          .ToStatus();
    }
    items.push_back(ResolvedColumn(rows.names.field(place)));
  }
  for (const SQLField& made : std::span(rows.names.fields()).last(2))
    items.push_back(ResolvedColumn(made));
  return input.builder.Select(rows, {.items = std::move(items)});
}

}  // namespace bowstring
