#include "plan/plan_util.h"

#include "common/collections.h"
#include "runtime/cancellation.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// Calls `on_expr` with each expression that a payload holds, and `on_field` with each field.
template <typename Payload, typename OnExpr, typename OnField>
void VisitParts(Payload& payload, OnExpr on_expr, OnField on_field) {
  const auto computed = [&](auto& columns) {
    for (auto& column : columns) {
      on_expr(column.expr);
      on_field(column.field);
    }
  };
  const auto optional = [](auto& part, auto& visit) {
    if (part) visit(*part);
  };
  std::visit(
      [&]<typename Node>(Node& node) {
        using T = std::remove_const_t<Node>;
        if constexpr (requires { node.fields; }) std::ranges::for_each(node.fields, on_field);
        if constexpr (std::is_same_v<T, plan::Values>) {
          for (auto& row : node.rows) std::ranges::for_each(row, on_expr);
        } else if constexpr (std::is_same_v<T, plan::Filter>) {
          on_expr(node.predicate);
        } else if constexpr (std::is_same_v<T, plan::Project>) {
          computed(node.columns);
        } else if constexpr (std::is_same_v<T, plan::Join>) {
          for (auto& key : node.keys) {
            on_expr(key.left);
            on_expr(key.right);
          }
          if (node.condition) on_expr(node.condition);
          if (node.mark_test) on_expr(node.mark_test);
          optional(node.mark, on_field);
        } else if constexpr (std::is_same_v<T, plan::Aggregate>) {
          computed(node.groups);
          computed(node.aggregates);
          optional(node.set_index, on_field);
        } else if constexpr (std::is_same_v<T, plan::Window>) {
          computed(node.calls);
        } else if constexpr (std::is_same_v<T, plan::Sort>) {
          for (auto& key : node.keys) on_expr(key.expr);
        } else if constexpr (std::is_same_v<T, plan::Unnest>) {
          computed(node.lists);
          optional(node.ordinality, on_field);
        }
      },
      payload);
}

ColumnSet DefinedColumns(const PlanPtr& root) {
  ColumnSet defined;
  VisitEverything(root, [&](const PlanNode& node) {
    VisitParts(
        node.payload(), [](const ExprPtr&) {}, [&](const SQLField& f) { defined.insert(f.id()); });
  });
  return defined;
}

struct Renumbering {
  IdMap columns;
  std::unordered_map<CteId, CteId> ctes;
  Spans spans;

  template <typename Id>
  static void Update(const std::unordered_map<Id, Id>& ids, Id* id) {
    if (const auto found = ids.find(*id); found != ids.end()) *id = found->second;
  }

  ExprPtr Copy(const ExprPtr& e) const {
    BoundExpr::Payload payload = e->payload();
    if (auto* column = std::get_if<expr::Column>(&payload)) Update(columns, &column->id);
    if (auto* subquery = std::get_if<expr::Subquery>(&payload))
      subquery->plan = Copy(subquery->plan);
    return BoundExpr::Make(std::move(payload), e->args(), e->type(),
                           spans == Spans::kKeep ? e->span() : Span());
  }

  PlanPtr Copy(const PlanPtr& root) const {
    return RewritePlan(root, [&](const PlanPtr& node) {
      // One memo for the node keeps a volatile expression that its columns share shared.
      std::unordered_map<ExprPtr, ExprPtr> copies;
      const std::function<ExprPtr(const ExprPtr&)> copy = [&](const ExprPtr& e) {
        if (const auto found = copies.find(e); found != copies.end()) return found->second;
        CheckStackDepth();
        return copies[e] = Copy(e->WithArgs(Map(e->args(), copy)));
      };
      PlanNode::Payload payload = node->payload();
      VisitParts(
          payload, [&](ExprPtr& e) { e = copy(e); },
          [&](SQLField& field) { field = field.WithId(columns.at(field.id())); });
      std::visit(
          [&](auto& part) {
            if constexpr (requires { part.id; }) Update(ctes, &part.id);
            if constexpr (requires { part.sources; }) {
              for (ColumnId& source : part.sources) Update(columns, &source);
            }
          },
          payload);
      return PlanNode::Make(std::move(payload), node->inputs());
    });
  }
};

}  // namespace

Computed PassThrough(const SQLField& field) { return {field, MakeColumn(field)}; }

Computed Compute(ExprPtr expression) {
  SQLField field = SQLField::Unnamed(expression->type());
  return {std::move(field), std::move(expression)};
}

bool PassesThrough(const Computed& column) {
  const auto* source = column.expr->As<expr::Column>();
  return source != nullptr && source->id == column.field.id();
}

size_t FindOrAppend(std::vector<Computed>* columns, const ExprPtr& expression) {
  CheckCancelled();
  const size_t found =
      std::ranges::find_if(*columns,
                           [&](const Computed& c) { return c.expr->Equals(*expression); }) -
      columns->begin();
  if (found == columns->size()) columns->push_back(Compute(expression));
  return found;
}

ExprPtr MakeRowNumber(const std::vector<SQLField>& partition, const std::vector<OrderKey>& order) {
  const FunctionPtr function = *BindFunction("row_number", {}, {});
  expr::Window window{.call = {function}, .partition_count = partition.size()};
  std::vector<ExprPtr> args =
      Map(partition, [](const SQLField& field) { return MakeColumn(field); });
  for (const OrderKey& key : order) {
    args.push_back(key.expr);
    window.order.push_back(key.order);
  }
  return BoundExpr::Make(std::move(window), std::move(args), function->result_type);
}

PlanPtr MakeFilter(PlanPtr input, const std::vector<ExprPtr>& terms) {
  if (terms.empty()) return input;
  return PlanNode::Make(plan::Filter{MakeAnd(terms)}, {std::move(input)});
}

PlanPtr AppendColumns(PlanPtr input, const std::vector<Computed>& more) {
  if (more.empty()) return input;
  std::vector<Computed> columns = Map(input->schema().fields(), PassThrough);
  Extend(&columns, more);
  return PlanNode::Make(plan::Project{std::move(columns)}, {std::move(input)});
}

PlanPtr KeepColumns(PlanPtr input, const std::vector<SQLField>& fields) {
  if (std::ranges::equal(input->schema().fields(), fields, {}, &SQLField::id, &SQLField::id))
    return input;
  return PlanNode::Make(plan::Project{Map(fields, PassThrough)}, {std::move(input)});
}

PlanPtr MakeJoin(plan::Join::Kind kind, PlanPtr left, PlanPtr right,
                 const std::vector<ExprPtr>& terms) {
  return PlanNode::Make(
      plan::Join{.kind = kind, .condition = terms.empty() ? nullptr : MakeAnd(terms)},
      {std::move(left), std::move(right)});
}

std::vector<ExprPtr> JoinTerms(const plan::Join& join) {
  std::vector<ExprPtr> terms = Map(join.keys, [](const plan::JoinKey& key) {
    return MakeComparison(key.nulls_equal ? CompareOp::kNotDistinct : CompareOp::kEqual, key.left,
                          key.right);
  });
  Extend(&terms, Conjuncts(join.condition));
  return terms;
}

void ForEachExpr(const PlanNode& node, const std::function<void(const ExprPtr&)>& visit) {
  VisitParts(node.payload(), std::cref(visit), [](const SQLField&) {});
}

PlanPtr MapExprs(const PlanPtr& node, const std::function<ExprPtr(const ExprPtr&)>& map) {
  std::vector<ExprPtr> mapped;
  bool changed = false;
  ForEachExpr(*node, [&](const ExprPtr& e) { changed |= mapped.emplace_back(map(e)) != e; });
  if (!changed) return node;
  PlanNode::Payload payload = node->payload();
  auto next = mapped.begin();
  VisitParts(payload, [&](ExprPtr& e) { e = std::move(*next++); }, [](const SQLField&) {});
  return PlanNode::Make(std::move(payload), node->inputs());
}

PlanPtr MapInputs(const PlanPtr& node, const std::function<PlanPtr(const PlanPtr&)>& map) {
  CheckStackDepth();
  std::vector<PlanPtr> inputs = Map(node->inputs(), map);
  return inputs == node->inputs() ? node : node->WithInputs(std::move(inputs));
}

void VisitPlan(const PlanPtr& root, const std::function<void(const PlanPtr&)>& visit) {
  CheckStackDepth();
  visit(root);
  for (const PlanPtr& input : root->inputs()) VisitPlan(input, visit);
}

PlanPtr RewritePlan(const PlanPtr& root, const std::function<PlanPtr(const PlanPtr&)>& rewrite) {
  return rewrite(
      MapInputs(root, [&](const PlanPtr& input) { return RewritePlan(input, rewrite); }));
}

ColumnSet OuterColumns(const PlanPtr& root) {
  ColumnSet outer;
  for (const ExprPtr& use : OuterReferences(root)) outer.insert(use->As<expr::Column>()->id);
  return outer;
}

std::vector<ExprPtr> OuterReferences(const PlanPtr& root) {
  const ColumnSet defined = DefinedColumns(root);
  std::vector<ExprPtr> outer;
  VisitEverything(root, [&](const PlanNode& node) {
    ForEachExpr(node, [&](const ExprPtr& expression) {
      VisitExpr(expression, [&](const ExprPtr& e) {
        const auto* column = e->As<expr::Column>();
        if (column != nullptr && !defined.contains(column->id)) outer.push_back(e);
        return true;
      });
    });
  });
  return outer;
}

PlanPtr SubstituteColumns(const PlanPtr& root, const ColumnSubstitutes& substitutes) {
  return RewritePlan(root, [&](const PlanPtr& node) {
    return MapExprs(node, [&](const ExprPtr& e) { return SubstituteColumns(e, substitutes); });
  });
}

void VisitEverything(const PlanPtr& root, const std::function<void(const PlanNode&)>& visit) {
  VisitPlan(root, [&](const PlanPtr& node) {
    visit(*node);
    ForEachExpr(*node, [&](const ExprPtr& expression) {
      VisitExpr(expression, [&](const ExprPtr& e) {
        if (const auto* subquery = e->As<expr::Subquery>()) VisitEverything(subquery->plan, visit);
        return e->has_subquery();
      });
    });
  });
}

PlanPtr CopyWithNewIds(const PlanPtr& root, IdMap* new_ids, Spans spans) {
  Renumbering renumbering{.spans = spans};
  for (const ColumnId id : DefinedColumns(root)) renumbering.columns.emplace(id, NewColumnId());
  VisitEverything(root, [&](const PlanNode& node) {
    if (const auto* with = node.As<plan::With>()) renumbering.ctes.emplace(with->id, NewCteId());
    if (const auto* cte = node.As<plan::RecursiveCte>())
      renumbering.ctes.emplace(cte->id, NewCteId());
  });
  PlanPtr copy = renumbering.Copy(root);
  if (new_ids != nullptr) *new_ids = std::move(renumbering.columns);
  return copy;
}

}  // namespace bowstring
