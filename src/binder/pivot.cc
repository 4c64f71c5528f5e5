// PIVOT makes a column for each heading and each aggregate. With few headings, that is one grouping
// in which each call has a filter:
//
//   SELECT country, sum(pop) FILTER (year = 2000), sum(pop) FILTER (year = 2010) GROUP BY country
//
// That tests every row against every heading. So with many, the rows are grouped by the keys too,
// which gives the cells that are not empty. A join fills in the others, each row's cells are
// gathered in a list in the order of the headings, and each column is an element of that list.
#include <arrow/type.h>

#include "binder/builder.h"
#include "binder/pivot_headings.h"
#include "binder/plan_parts.h"
#include "common/collections.h"
#include "common/limits.h"
#include "plan/aggregate_calls.h"
#include "runtime/steps.h"

namespace bowstring {
namespace {

constexpr size_t kMostFilteredHeadings = 64;

// The rows after grouping.
struct PivotGrid {
  PlanPtr plan;
  std::vector<SQLField> groups;
  // For each heading, the value of each aggregate call.
  std::vector<std::vector<ExprPtr>> cells;
};

ExprPtr SameAs(const ExprPtr& a, const ExprPtr& b) {
  return MakeComparison(CompareOp::kNotDistinct, a, b);
}

PivotGrid GridByFilters(PlanPtr input, const std::vector<ExprPtr>& groups,
                        const PivotHeadings& headings, const std::vector<Computed>& calls) {
  const std::vector<Computed> keys = Map(headings.keys, Compute);
  plan::Aggregate aggregate{Map(groups, Compute)};
  PivotGrid grid{.groups = Map(aggregate.groups, std::mem_fn(&Computed::field))};
  for (const PivotHeading& heading : headings.all) {
    std::vector<ExprPtr> tests;
    for (size_t i = 0; i < keys.size(); ++i)
      tests.push_back(SameAs(MakeColumn(keys[i].field), heading.values[i]));
    grid.cells.push_back(Map(calls, [&](const Computed& call) {
      const ExprPtr own = tests.empty() ? call.expr : WithFilter(call.expr, MakeAnd(tests));
      return MakeColumn(aggregate.aggregates.emplace_back(Compute(own)).field);
    }));
  }
  grid.plan = PlanNode::Make(std::move(aggregate), {AppendColumns(std::move(input), keys)});
  return grid;
}

// A row for each heading: its values, and then its position from 1.
PlanPtr HeadingRows(const PivotHeadings& headings) {
  plan::Values rows{
      Map(headings.keys, [](const ExprPtr& key) { return SQLField::Unnamed(key->type()); })};
  rows.fields.push_back(SQLField::Unnamed(LogicalType::BigInt()));
  for (const PivotHeading& heading : headings.all) {
    const ExprPtr position = MakeLiteral(Value::Int64(std::ssize(rows.rows) + 1));
    rows.rows.emplace_back(heading.values).push_back(position);
  }
  return PlanNode::Make(std::move(rows));
}

Result<PivotGrid> GridByLists(const PlanPtr& input, const std::vector<ExprPtr>& groups,
                              const PivotHeadings& headings, const std::vector<Computed>& calls) {
  const auto regroup = [&](const PlanPtr& rows) {
    return plan::Aggregate{Map(std::span(rows->schema().fields()).first(groups.size()),
                               [](const SQLField& field) { return Compute(MakeColumn(field)); })};
  };
  plan::Aggregate by_cell{Map(groups, Compute), calls};
  Extend(&by_cell.groups, Map(headings.keys, Compute));
  const size_t key_count = by_cell.groups.size();
  const SharedRows cells("cells", PlanNode::Make(std::move(by_cell), {input}));

  // Both sides of the join start with the groups and then the keys.
  PlanPtr places = HeadingRows(headings);
  const ExprPtr position = MakeColumn(places->schema().fields().back());
  if (!groups.empty()) {
    const PlanPtr rows = cells.Read();
    places = MakeJoin(plan::Join::Kind::kInner, PlanNode::Make(regroup(rows), {rows}), places);
  }
  const PlanPtr filled = cells.Read();
  const auto column = [](const PlanPtr& plan, size_t index) {
    return MakeColumn(plan->schema().fields()[index]);
  };
  std::vector<ExprPtr> terms;
  for (size_t i = 0; i < key_count; ++i)
    terms.push_back(SameAs(column(places, i), column(filled, i)));

  plan::Aggregate gather = regroup(places);
  PivotGrid grid{.groups = Map(gather.groups, std::mem_fn(&Computed::field))};
  for (size_t i = 0; i < calls.size(); ++i) {
    ExprPtr value = column(filled, key_count + i);
    if (const Value empty = ResultOverNoRows(*calls[i].expr); !empty.is_null())
      value = MakeCoalesce({value, MakeLiteral(empty)});
    ASSIGN_OR_RETURN(const ExprPtr list, MakeOrderedList(value, {{position, {}}}));
    gather.aggregates.push_back(Compute(list));
  }
  for (int64_t n = 1; n <= std::ssize(headings.all); ++n) {
    ASSIGN_OR_RETURN(grid.cells.emplace_back(),
                     TryMap(gather.aggregates, [&](const Computed& list) {
                       CountStep();
                       return MakeCall("list_extract",
                                       {MakeColumn(list.field), MakeLiteral(Value::Int64(n))}, {});
                     }));
  }
  grid.plan = cells.Around(PlanNode::Make(
      std::move(gather), {MakeJoin(plan::Join::Kind::kLeft, places, filled, terms)}));
  return grid;
}

class PivotBuilder {
 public:
  PivotBuilder(const Builder& builder, const Relation& input, const syntax::Pivot& pivot)
      : input_(input), pivot_(pivot), scope_(builder.Scope(input.names, {"PIVOT"}, {input.plan})) {}

  Result<Relation> Build(const ValueFinder& find_values) {
    scope_.Enter({.name = "PIVOT", .aggregates = true});
    RETURN_IF_ERROR(BindMeasures());
    scope_.Enter({"a key of PIVOT"});
    ASSIGN_OR_RETURN(const PivotHeadings headings,
                     BindPivotHeadings(pivot_.on, input_.plan, &scope_, find_values));
    RETURN_IF_ERROR(BindGroups(headings.keys));
    RETURN_IF_ERROR(
        limits::kColumns.Check(groups_.size() + (headings.all.size() * measures_.size())));
    const std::vector<ExprPtr> groups = Map(groups_, std::mem_fn(&Reference::expr));
    const std::vector<Computed>& calls = scope_.aggregates().columns;
    ASSIGN_OR_RETURN(const PivotGrid grid, headings.all.size() <= kMostFilteredHeadings
                                               ? GridByFilters(input_.plan, groups, headings, calls)
                                               : GridByLists(input_.plan, groups, headings, calls));
    ASSIGN_OR_RETURN(plan::Project project, Columns(headings, grid));
    if (!headings.are_known) {
      project.columns.push_back({SQLField(UnknownColumns()->field(0)), MakeLiteral(Value())});
      if (NameTrace* trace = scope_.environment().trace) {
        trace->has_unknown_table = true;
        trace->open_pivots.push_back(Outline(headings.keys));
      }
    }
    if (project.columns.empty()) {
      return Error(ErrorCode::kInvalidQuery, "this PIVOT has no columns")
          .Detail("it found no values but NULL, and has nothing to group by")
          .Hint("list the values after IN")
          .ToStatus();
    }
    return Builder::Alias(Relation::Of(PlanNode::Make(std::move(project), {grid.plan})), {});
  }

 private:
  // An expression of USING.
  struct Measure {
    ExprPtr expr;
    // Empty if the headings alone name its columns.
    std::string name;
  };

  Status BindMeasures() {
    syntax::NodeList items;
    for (const syntax::NodePtr& written : pivot_.aggregates) {
      ASSIGN_OR_RETURN(const syntax::NodeList expanded, written->As<syntax::Alias>() != nullptr
                                                            ? scope_.ExpandItem(written)
                                                            : scope_.ExpandColumns(written));
      Extend(&items, expanded);
    }
    if (items.empty() && !pivot_.on.empty()) items = {syntax::Make(syntax::Call{{"count"}})};
    NameTrace* const trace = scope_.environment().trace;
    for (const syntax::NodePtr& item : items) {
      const auto* alias = item->As<syntax::Alias>();
      ASSIGN_OR_RETURN(const ExprPtr value, scope_.Bind(alias != nullptr ? item->args[0] : item));
      if (scope_.stand_ins() == 0 &&
          (!UsesAny(value, scope_.aggregates().ids) || !scope_.groupings().empty())) {
        return Error(ErrorCode::kInvalidQuery, "PIVOT needs an aggregate here")
            .At(item->span)
            .Hint("write one such as sum(...), or first(...) where a cell has one row")
            .ToStatus();
      }
      std::string name = alias != nullptr ? alias->name.text : "";
      if (alias == nullptr && (items.size() > 1 || pivot_.on.empty())) {
        name = syntax::Label(item);
        if (trace != nullptr && pivot_.aggregate_spans.size() == items.size())
          trace->labelled_items.push_back({pivot_.aggregate_spans[measures_.size()], name});
      }
      measures_.push_back({value, std::move(name)});
    }
    return Status::OK();
  }

  Status BindGroups(const std::vector<ExprPtr>& keys) {
    ASSIGN_OR_RETURN(groups_, TryMap(pivot_.group_by, [&](const syntax::NodePtr& key) {
                       return scope_.BindReference(key);
                     }));
    if (groups_.empty() && !keys.empty()) {
      ColumnSet used;
      for (const ExprPtr& key : keys) CollectColumns(key, &used);
      for (const Computed& call : scope_.aggregates().columns) CollectColumns(call.expr, &used);
      for (const SQLField& field : input_.Visible()) {
        if (!used.contains(field.id())) groups_.push_back({MakeColumn(field), field});
      }
    }
    for (const Reference& group : groups_)
      RETURN_IF_ERROR(CheckComparable(group.expr->type(), group.expr->span()));
    return Status::OK();
  }

  // All that decides the result, for tools to compare. It is no plan that could run.
  Relation Outline(const std::vector<ExprPtr>& keys) const {
    plan::Project parts{scope_.aggregates().columns};
    Extend(&parts.columns, Map(keys, Compute));
    const auto add = [&](const std::string& name, const ExprPtr& value) {
      parts.columns.push_back({SQLField(arrow::field(name, value->type().ToArrow())), value});
    };
    for (const Reference& group : groups_) add(group.field ? group.field->name() : "", group.expr);
    for (const Measure& measure : measures_) add(measure.name, measure.expr);
    return Relation::Of(PlanNode::Make(std::move(parts), {input_.plan}));
  }

  Result<plan::Project> Columns(const PivotHeadings& headings, const PivotGrid& grid) const {
    plan::Project project;
    ColumnSubstitutes grouped;
    for (size_t i = 0; i < groups_.size(); ++i) {
      const Reference& group = groups_[i];
      const ExprPtr value = MakeColumn(grid.groups[i]);
      project.columns.push_back(
          {SQLField(group.field
                        ? group.field->field()
                        : arrow::field(syntax::Label(pivot_.group_by[i]), value->type().ToArrow())),
           value});
      if (const auto* column = group.expr->As<expr::Column>()) grouped.emplace(column->id, value);
    }
    for (const Measure& measure : measures_) {
      if (!UsesAny(SubstituteColumns(measure.expr, grouped), scope_.columns())) continue;
      return Error(ErrorCode::kUngroupedColumn,
                   "PIVOT uses a column here that is neither grouped nor aggregated")
          .At(measure.expr->span())
          .ToStatus();
    }
    const std::vector<Computed>& calls = scope_.aggregates().columns;
    for (size_t h = 0; h < headings.all.size(); ++h) {
      CountStep();
      for (size_t i = 0; i < calls.size(); ++i) grouped[calls[i].field.id()] = grid.cells[h][i];
      for (const Measure& measure : measures_) {
        const bool has_both = !headings.keys.empty() && !measure.name.empty();
        const std::string name = headings.all[h].name + (has_both ? "_" : "") + measure.name;
        // SQL cannot spell a name that is empty.
        project.columns.push_back(
            {SQLField(arrow::field(name.empty() ? "''" : name, measure.expr->type().ToArrow())),
             SubstituteColumns(measure.expr, grouped)});
      }
    }
    return project;
  }

  const Relation& input_;
  const syntax::Pivot& pivot_;
  Binder scope_;
  std::vector<Measure> measures_;
  std::vector<Reference> groups_;
};

}  // namespace

Result<Relation> Builder::Pivot(const Relation& input, const syntax::Pivot& pivot,
                                const ValueFinder& find_values) const {
  return PivotBuilder(*this, input, pivot).Build(find_values);
}

}  // namespace bowstring
