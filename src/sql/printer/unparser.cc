// The plan is walked from the bottom up, with a query block for what has been gathered. A block
// knows the last clause that it has filled, in the order in which SQL evaluates clauses. A node
// joins the block if its own clause can still follow, and if putting the block's definitions in
// place of its columns does not change what is computed. Otherwise the block is wrapped as a
// derived table, and a new one begins.
#include "sql/printer/unparser.h"

#include "common/collections.h"
#include "plan/plan_util.h"
#include "runtime/recursion.h"

namespace bowstring::printer {
namespace {

using enum QueryBlock::Stage;

// Whether the columns are the block's own, each once, so that only labels and order change.
bool Relabels(const QueryBlock& block, const std::vector<Computed>& columns) {
  if (columns.size() != block.items.size()) return false;
  ColumnSet left;
  for (const Computed& item : block.items) left.insert(item.field.id());
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto* column = columns[i].expr->As<expr::Column>();
    if (column == nullptr || left.erase(column->id) == 0) return false;
    if (block.stage == kCombined && column->id != block.items[i].field.id()) return false;
  }
  return true;
}

bool CanSelect(const QueryBlock& block, const std::vector<Computed>& columns) {
  const Definitions definitions(block);
  std::unordered_set<ExprPtr> volatiles;
  return std::ranges::all_of(columns, [&](const Computed& column) {
    const ExprPtr whole = definitions.Of(column.expr);
    if (whole != nullptr) return !whole->is_volatile() || volatiles.insert(whole).second;
    // It might fail on a row that the limit drops.
    return !block.limit && definitions.FitInto(column.expr);
  });
}

// Whether the binder finds the key again wherever it is written. An AND may melt into another, and
// with several sets, `a + b` of two keys must not be taken for a third.
bool CanBeKey(const ExprPtr& key, const QueryBlock& block, bool has_sets) {
  if (has_sets && !key->Is<expr::Column>()) return false;
  return !key->is_volatile() && !key->has_subquery() && !key->Is<expr::And>() &&
         !key->Is<expr::Or>() && UsesAny(key, block.own_columns);
}

// In SQL, such an aggregate would be the enclosing query's.
bool UsesOnlyOuterColumns(const ExprPtr& call, const QueryBlock& block) {
  return !UsesAny(call, block.own_columns) && !ColumnsOf(call).empty();
}

}  // namespace

QueryBlock Unparser::Unparse(const PlanPtr& node) {
  CheckStackDepth();
  return std::visit([&](const auto& payload) { return Step(payload, *node); }, node->payload());
}

QueryBlock Unparser::Step(const plan::Filter& filter, const PlanNode& node) {
  QueryBlock block = Unparse(node.input(0));
  if (block.stage > kQualified || block.limit || !Definitions(block).FitInto(filter.predicate))
    block = Wrap(std::move(block));
  const auto terms = Conjuncts(Definitions(block).Into(filter.predicate));
  if (block.stage >= kWindowed) {
    block.stage = kQualified;
    Extend(&block.qualify, terms);
  } else {
    Extend(block.stage == kFrom ? &block.where : &block.having, terms);
  }
  return block;
}

QueryBlock Unparser::Select(QueryBlock block, const std::vector<Computed>& columns,
                            bool uses_every_unnest) {
  const bool is_open = block.stage <= kQualified || (uses_every_unnest && block.stage == kUnnested);
  if (!Relabels(block, columns) && !(is_open && CanSelect(block, columns)))
    block = Wrap(std::move(block));
  const Definitions definitions(block);
  block.items = Map(columns, [&](const Computed& column) {
    return Computed{column.field, definitions.Into(column.expr)};
  });
  return block;
}

QueryBlock Unparser::Step(const plan::Project& project, const PlanNode& node) {
  const PlanNode& input = *node.input(0);
  std::vector<Computed> columns = project.columns;
  if (const auto* aggregate = input.As<plan::Aggregate>(); aggregate && aggregate->set_index) {
    std::erase_if(columns, [&](const Computed& column) {
      return column.field.id() == aggregate->set_index->id();
    });
    for (Computed& column : columns) column.expr = RestoreGrouping(column.expr, *aggregate);
  }
  return Select(Unparse(node.input(0)), columns, input.Is<plan::Unnest>());
}

QueryBlock Unparser::InputFor(const std::vector<Computed>& columns, const PlanNode& node,
                              QueryBlock::Stage latest) {
  QueryBlock block = Unparse(node.input(0));
  const Definitions definitions(block);
  const auto fits = [&](const Computed& column) { return definitions.FitInto(column.expr); };
  if (block.stage <= latest && !block.is_ordered_or_limited() && std::ranges::all_of(columns, fits))
    return block;
  return Wrap(std::move(block));
}

QueryBlock Unparser::Step(const plan::Aggregate& aggregate, const PlanNode& node) {
  std::vector<Computed> columns = aggregate.groups;
  Extend(&columns, aggregate.aggregates);
  QueryBlock block = InputFor(columns, node, kFrom);

  // What cannot stand in this SELECT is computed in a subquery first.
  std::vector<Computed> early;
  const auto compute_early = [&](const ExprPtr& e) {
    return MakeColumn(early.emplace_back(Compute(e)).field);
  };
  const Definitions before(block);
  std::unordered_set<ExprPtr, ExprHash, ExprEqual> keys;
  for (Computed& column : columns) {
    const ExprPtr merged = before.Into(column.expr);
    if (!merged->Is<expr::Aggregate>()) {
      if (CanBeKey(merged, block, aggregate.set_index.has_value()) && keys.insert(merged).second)
        continue;
      column.expr = compute_early(column.expr);
    } else if (UsesOnlyOuterColumns(merged, block)) {
      column.expr = column.expr->WithArgs(Map(column.expr->args(), [&](const ExprPtr& arg) {
        return LiteralOf(arg) != nullptr ? arg : compute_early(arg);
      }));
    }
  }
  if (!early.empty()) {
    ColumnSet used;
    for (const Computed& column : columns) CollectColumns(column.expr, &used);
    for (const Computed& item : block.items) {
      if (used.contains(item.field.id())) early.push_back(PassThrough(item.field));
    }
    block = Wrap(Select(std::move(block), early));
  }

  const Definitions definitions(block);
  for (Computed& column : columns) column.expr = definitions.Into(column.expr);
  block.grouping = {
      Map(std::span(columns).first(aggregate.groups.size()), std::mem_fn(&Computed::expr)),
      aggregate.grouping_sets};
  block.items = std::move(columns);
  block.stage = kGrouped;
  return block;
}

QueryBlock Unparser::Step(const plan::Window& window, const PlanNode& node) {
  QueryBlock block = InputFor(window.calls, node, kWindowed);
  const Definitions definitions(block);
  for (const Computed& call : window.calls)
    block.items.push_back({call.field, definitions.Into(call.expr)});
  block.stage = kWindowed;
  return block;
}

QueryBlock Unparser::Step(const plan::Unnest& unnest, const PlanNode& node) {
  if (node.input(0)->Is<plan::Values>() && node.input(0)->schema().num_fields() == 0) {
    if (tables_.HidesTableFunction("unnest"))
      Refuse("unnest", "a table function of the session has that name");
    return SelectAll({unnest, node.schema().fields(), "unnest"});
  }
  QueryBlock block = InputFor(unnest.lists, node, kQualified);
  const Definitions definitions(block);
  for (const Computed& list : unnest.lists) {
    block.items.push_back({list.field, MakeForm("unnest", {definitions.Into(list.expr)},
                                                LogicalType::Of(list.field.type()))});
  }
  block.stage = kUnnested;
  return block;
}

QueryBlock Unparser::Step(const plan::Distinct&, const PlanNode& node) {
  QueryBlock block = InputFor({}, node, kUnnested);
  block.stage = kDistinct;
  return block;
}

QueryBlock Unparser::Step(const plan::Sort& sort, const PlanNode& node) {
  QueryBlock block = Unparse(node.input(0));
  const Definitions before(block);
  const auto fits = [&](const OrderKey& key) {
    return before.Of(key.expr) != nullptr ||
           (block.stage <= kQualified && before.FitInto(key.expr));
  };
  if (block.limit || !std::ranges::all_of(sort.keys, fits)) block = Wrap(std::move(block));
  const Definitions definitions(block);
  std::vector<OrderKey> keys = Map(sort.keys, [&](const OrderKey& key) {
    return OrderKey{definitions.Into(key.expr), key.order};
  });
  // Sorting is stable, so an earlier order settles ties.
  Extend(&keys, std::exchange(block.order, {}));
  std::unordered_set<ExprPtr, ExprHash, ExprEqual> seen;
  for (const OrderKey& key : keys) {
    if (LiteralOf(key.expr) == nullptr && seen.insert(key.expr).second) block.order.push_back(key);
  }
  return block;
}

QueryBlock Unparser::Step(const plan::Limit& limit, const PlanNode& node) {
  QueryBlock block = Unparse(node.input(0));
  if (block.limit) block = Wrap(std::move(block));
  block.limit = limit;
  return block;
}

}  // namespace bowstring::printer
