// Removes the columns that nothing uses, and the projections that then compute nothing.
#include "common/collections.h"
#include "optimizer/rules.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

template <typename T>
std::vector<T> Picked(const std::vector<T>& items, const std::vector<size_t>& positions) {
  return Map(positions, [&](size_t i) { return items[i]; });
}

class Pruner {
 public:
  // Exactly `fields`, for where columns are matched by position.
  PlanPtr Exactly(const PlanPtr& node, const std::vector<SQLField>& fields) {
    for (const SQLField& field : fields) needed_.insert(field.id());
    return KeepColumns(Prune(node), fields);
  }

 private:
  // A node's users are visited before it, and ids are unique, so one set serves the whole plan.
  PlanPtr Prune(const PlanPtr& node) {
    CheckStackDepth();
    std::vector<size_t> kept;
    for (int i = 0; i < node->schema().num_fields(); ++i) {
      if (needed_.contains(node->schema().field(i).id())) kept.push_back(i);
    }
    if (const auto* operation = node->As<plan::SetOperation>()) {
      return PlanNode::Make(plan::SetOperation{.fields = Picked(operation->fields, kept)},
                            Map(node->inputs(), [&](const PlanPtr& input) {
                              return Exactly(input, Picked(input->schema().fields(), kept));
                            }));
    }
    if (node->Is<plan::RecursiveCte>()) {
      return MapInputs(
          node, [&](const PlanPtr& input) { return Exactly(input, input->schema().fields()); });
    }
    if (node->Is<plan::With>()) {
      const PlanPtr body = Prune(node->input(1));
      return node->WithInputs({Prune(node->input(0)), body});
    }

    PlanNode::Payload payload = node->payload();
    const bool is_useful = std::visit([&](auto& part) { return Trim(&part, kept); }, payload);
    if (!is_useful) return Prune(node->input(0));
    const PlanPtr trimmed = PlanNode::Make(std::move(payload), node->inputs());
    ForEachExpr(*trimmed, [&](const ExprPtr& e) { CollectColumns(e, &needed_); });
    return MapInputs(trimmed, [&](const PlanPtr& input) { return Prune(input); });
  }

  void DropUnused(std::vector<Computed>* columns) const {
    std::erase_if(*columns,
                  [&](const Computed& column) { return !needed_.contains(column.field.id()); });
  }

  // Each gives false if the node then does nothing.
  template <typename Node>
  bool Trim(Node* node, const std::vector<size_t>& kept) {
    if constexpr (requires { node->fields; }) node->fields = Picked(node->fields, kept);
    if constexpr (std::is_same_v<Node, plan::Scan>) {
      node->columns = Picked(node->columns, kept);
    } else if constexpr (std::is_same_v<Node, plan::Values>) {
      for (auto& row : node->rows) row = Picked(row, kept);
    } else if constexpr (std::is_same_v<Node, plan::CteScan>) {
      node->sources = Picked(node->sources, kept);
      needed_.insert(node->sources.begin(), node->sources.end());
    } else if constexpr (std::is_same_v<Node, plan::Aggregate>) {
      DropUnused(&node->aggregates);
    } else if constexpr (std::is_same_v<Node, plan::Window>) {
      DropUnused(&node->calls);
      return !node->calls.empty();
    } else if constexpr (std::is_same_v<Node, plan::Project>) {
      DropUnused(&node->columns);
      return !std::ranges::all_of(node->columns, PassesThrough);
    } else if constexpr (std::is_same_v<Node, plan::Join>) {
      return !node->mark || needed_.contains(node->mark->id());
    }
    return true;
  }

  ColumnSet needed_;
};

}  // namespace

PlanPtr PruneColumns(const PlanPtr& root) {
  return Pruner().Exactly(root, root->schema().fields());
}

}  // namespace bowstring
