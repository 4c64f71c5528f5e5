// One walk over the plan makes a graph, from each column to those that it is computed of, and from
// each step's rows to the columns that choose them. A column that has one input shares that input's
// node, so a search passes only where values meet.
#include "plan/lineage.h"

#include <unordered_map>

#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "plan/influence_graph.h"
#include "plan/plan_util.h"
#include "plan/table_source.h"
#include "runtime/recursion.h"

namespace bowstring {

class PlanTracer::Walk {
 public:
  using Edge = InfluenceGraph::Edge;
  using enum Influence;

  Walk(SourceNamer name, std::optional<ColumnId> clause)
      : name_(std::move(name)), clause_(clause) {}

  InfluenceGraph& graph() { return graph_; }

  // Defines the node's columns, and gives its rows.
  Edge Trace(const PlanPtr& node) {
    CheckStackDepth();
    if (const auto* with = node->As<plan::With>()) {
      ctes_[with->id] = Trace(node->input(0));
      return Trace(node->input(1));
    }
    if (const auto* cte = node->As<plan::RecursiveCte>()) {
      // The step reads these before their inputs are known.
      for (const SQLField& field : cte->fields) columns_[field.id()] = graph_.Add({});
    }
    const size_t makeshifts = makeshifts_;
    std::vector<Edge> rows =
        Map(node->inputs(), [&](const PlanPtr& input) { return Trace(input); });
    const auto* alias = node->As<plan::Alias>();
    if (alias != nullptr && alias->view && makeshifts != makeshifts_)
      return NameAfterView(*alias, rows[0]);
    rows.push_back(
        std::visit([&](const auto& own) { return Define(own, *node); }, node->payload()));
    return graph_.Merge(std::move(rows));
  }

  Edge Of(const ExprPtr& e) {
    CheckStackDepth();
    if (const auto* column = e->As<expr::Column>()) return columns_[column->id];
    if (e->Is<expr::Aggregate>() || e->Is<expr::Window>()) return OfCall(*e);
    std::vector<Edge> inputs = Map(e->args(), [&](const ExprPtr& arg) { return Of(arg); });
    if (e->Is<expr::MakeStruct>()) return graph_.Add({std::move(inputs), true});
    if (const auto* field = e->As<expr::GetField>()) return inputs[0].Field(field->index);
    if (const auto* subquery = e->As<expr::Subquery>()) return OfSubquery(*subquery, inputs);
    if (ChoosesByClause(*e)) {
      std::vector<Edge> written;
      for (size_t i = 1; i < inputs.size(); i += 2) written.push_back(inputs[i]);
      return graph_.Merge(std::move(written));
    }
    const size_t step = e->Is<expr::Case>() ? 2 : 1;
    const size_t conditions =
        e->Is<expr::Case>() || e->Is<expr::Coalesce>() ? inputs.size() - 1 : 0;
    for (size_t i = 0; i < conditions; i += step) inputs.push_back(inputs[i].As(kConditional));
    return graph_.Merge(std::move(inputs)).As(kTransformation);
  }

 private:
  Edge OfAll(std::span<const ExprPtr> values) {
    return graph_.Merge(Map(values, [&](const ExprPtr& e) { return e ? Of(e) : Edge(); }));
  }

  Edge OfFields(const std::vector<SQLField>& fields) {
    return graph_.Merge(Map(fields, [&](const SQLField& field) { return columns_[field.id()]; }));
  }

  // What filters, orders or partitions a call's rows is a direct input too.
  Edge OfCall(const BoundExpr& call) {
    const CallParts parts = PartsOf(call);
    const Edge filter = OfAll({&parts.filter, 1});
    const Edge order = OfAll(parts.argument_order);
    const Edge window = graph_.Merge({OfAll(parts.partition_by), OfAll(parts.order_by),
                                      OfAll(std::array{parts.frame_start, parts.frame_end})});
    return graph_.Merge({graph_.Merge({OfAll(parts.arguments), filter, order}).As(kAggregation),
                         filter.As(kFilter), order.As(kSort), window.As(kTransformation),
                         window.As(kWindow)});
  }

  Edge OfSubquery(const expr::Subquery& subquery, std::vector<Edge> compared) {
    const Edge rows = Trace(subquery.plan).As(kFilter);
    if (subquery.kind == SubqueryKind::kExists) return rows;
    const Edge value = OfFields(subquery.plan->schema().fields());
    if (subquery.kind == SubqueryKind::kScalar) return graph_.Attach(value, rows);
    compared.push_back(value);
    return graph_.Merge({graph_.Merge(std::move(compared)).As(kTransformation), rows});
  }

  bool ChoosesByClause(const BoundExpr& e) const {
    if (!clause_ || !e.Is<expr::Case>() || !e.arg(0)->Is<expr::Comparison>()) return false;
    const auto* column = e.arg(0)->arg(0)->As<expr::Column>();
    return column != nullptr && column->id == *clause_;
  }

  Edge NameAfterView(const plan::Alias& alias, Edge rows) {
    const std::string view = JoinNameParts(ShortestName(alias.view->name));
    for (const SQLField& field : alias.fields) {
      Edge& column = columns_[field.id()];
      column = graph_.ReplaceMakeshifts(column, {{view, field.name()}});
    }
    return graph_.ReplaceMakeshifts(rows, {{view, ""}, nullptr, TracedInput::kRows});
  }

  void Define(const std::vector<Computed>& columns) {
    for (const Computed& column : columns) columns_[column.field.id()] = Of(column.expr);
  }

  Edge OfComputed(const std::vector<Computed>& columns) {
    return OfFields(Map(columns, std::mem_fn(&Computed::field)));
  }

  std::vector<Edge> AtPosition(std::span<const PlanPtr> plans, size_t position) {
    return Map(plans, [&](const PlanPtr& plan) {
      return columns_[plan->schema().fields()[position].id()];
    });
  }

  // Each of these gives what the node itself does to the rows.

  Edge Define(const plan::Scan& scan, const PlanNode&) {
    if (const auto& cached = scan.source->cached_from; !cached.empty()) {
      const auto leaf = [&](const SourceColumn& source) { return graph_.Leaf({source}); };
      for (size_t i = 0; i < scan.fields.size(); ++i) {
        columns_[scan.fields[i].id()] =
            graph_.Merge(Map(cached[scan.columns[i].column], leaf)).As(kTransformation);
      }
      return {};
    }
    const std::optional<SourceNames> names = name_(scan);
    if (!names) return {};
    if (names->is_makeshift) ++makeshifts_;
    for (size_t i = 0; i < scan.fields.size(); ++i) {
      const int column = scan.columns[i].column;
      columns_[scan.fields[i].id()] =
          graph_.Leaf({{names->table, names->columns[column]}, &scan, column}, names->is_makeshift);
    }
    return graph_.Leaf({{names->table, ""}, &scan, TracedInput::kRows}, names->is_makeshift);
  }

  Edge Define(const plan::Values& values, const PlanNode&) {
    for (size_t i = 0; i < values.fields.size(); ++i) {
      columns_[values.fields[i].id()] =
          graph_.Merge(Map(values.rows, [&](const auto& row) { return Of(row[i]); }));
    }
    return {};
  }

  Edge Define(const plan::Project& project, const PlanNode&) {
    Define(project.columns);
    return {};
  }

  Edge Define(const plan::Window& window, const PlanNode&) {
    Define(window.calls);
    return {};
  }

  Edge Define(const plan::Aggregate& aggregate, const PlanNode&) {
    Define(aggregate.groups);
    Define(aggregate.aggregates);
    return OfComputed(aggregate.groups).As(kGroupBy);
  }

  // Each row is joined with the elements of its lists.
  Edge Define(const plan::Unnest& unnest, const PlanNode&) {
    for (const Computed& list : unnest.lists)
      columns_[list.field.id()] = Of(list.expr).As(kTransformation);
    const Edge lists = OfComputed(unnest.lists);
    if (unnest.ordinality) columns_[unnest.ordinality->id()] = lists;
    return lists.As(kJoin);
  }

  // The right side of EXCEPT only takes rows away.
  Edge Define(const plan::SetOperation& operation, const PlanNode& node) {
    const std::span inputs(node.inputs());
    const auto givers = operation.op == SetOperator::kExcept ? inputs.first(1) : inputs;
    for (size_t i = 0; i < operation.fields.size(); ++i)
      columns_[operation.fields[i].id()] = graph_.Merge(AtPosition(givers, i));
    if (operation.op == SetOperator::kUnion)
      return operation.all ? Edge() : OfFields(operation.fields).As(kGroupBy);
    const auto whole = [&](const PlanPtr& input) { return OfFields(input->schema().fields()); };
    return graph_.Merge(Map(inputs, whole)).As(kFilter);
  }

  Edge Define(const plan::RecursiveCte& cte, const PlanNode& node) {
    for (size_t i = 0; i < cte.fields.size(); ++i)
      columns_[cte.fields[i].id()].node->inputs = AtPosition(node.inputs(), i);
    return cte.all ? Edge() : OfFields(cte.fields).As(kGroupBy);
  }

  Edge Define(const plan::CteScan& scan, const PlanNode&) {
    for (size_t i = 0; i < scan.fields.size(); ++i)
      columns_[scan.fields[i].id()] = columns_[scan.sources[i]];
    return ctes_[scan.id];
  }

  Edge Define(const plan::Filter& filter, const PlanNode&) {
    return Of(filter.predicate).As(kFilter);
  }

  Edge Define(const plan::Join& join, const PlanNode&) { return OfAll(JoinTerms(join)).As(kJoin); }

  Edge Define(const plan::Distinct&, const PlanNode& node) {
    return OfFields(node.schema().fields()).As(kGroupBy);
  }

  Edge Define(const plan::Sort& sort, const PlanNode&) {
    return OfAll(Map(sort.keys, std::mem_fn(&OrderKey::expr))).As(kSort);
  }

  // The other nodes use no column.
  Edge Define(const auto&, const PlanNode&) { return {}; }

  SourceNamer name_;
  std::optional<ColumnId> clause_;
  InfluenceGraph graph_;
  std::unordered_map<ColumnId, Edge> columns_;
  // Their rows.
  std::unordered_map<CteId, Edge> ctes_;
  size_t makeshifts_ = 0;
};

PlanTracer::PlanTracer(SourceNamer name, std::optional<ColumnId> clause)
    : walk_(std::make_unique<Walk>(std::move(name), clause)) {}

PlanTracer::~PlanTracer() = default;

std::vector<TracedInput> PlanTracer::Trace(const PlanPtr& plan) {
  return walk_->graph().InputsOf(walk_->Trace(plan), kAnyInfluence);
}

std::vector<TracedInput> PlanTracer::InputsOf(const ExprPtr& value, Influences wanted) {
  return walk_->graph().InputsOf(walk_->Of(value), wanted);
}

std::string SourceColumn::ToString() const {
  return (table.empty() ? "" : table + ".") + QuoteIfNeeded(column);
}

std::vector<std::vector<SourceColumn>> TraceColumns(const PlanPtr& root,
                                                    const std::vector<SQLField>& columns,
                                                    const SourceNamer& name) {
  PlanTracer tracer(name);
  tracer.Trace(root);
  return Map(columns, [&](const SQLField& column) {
    std::vector<SourceColumn> sources = Map(tracer.InputsOf(MakeColumn(column), kDirectInfluences),
                                            std::mem_fn(&TracedInput::source));
    std::ranges::sort(sources);
    sources.erase(std::ranges::unique(sources).begin(), sources.end());
    return sources;
  });
}

}  // namespace bowstring
