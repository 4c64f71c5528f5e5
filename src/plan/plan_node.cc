#include "plan/plan_node.h"

#include <atomic>

#include "common/collections.h"
#include "common/limits.h"
#include "plan/expr_util.h"
#include "plan/plan_util.h"
#include "plan/table.h"
#include "runtime/cancellation.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

SQLSchema DeriveSchema(const PlanNode::Payload& payload, const std::vector<PlanPtr>& inputs) {
  std::vector<SQLField> fields;
  const auto add = [&](const std::vector<Computed>& columns) {
    for (const Computed& column : columns) fields.push_back(column.field);
  };
  const auto add_input = [&](size_t index) { Extend(&fields, inputs[index]->schema().fields()); };
  const auto finish = [&](const std::optional<SQLField>& last = std::nullopt) {
    if (last) fields.push_back(*last);
    return SQLSchema(std::move(fields));
  };
  return std::visit(Overloaded{
                        [&](const plan::Project& node) {
                          add(node.columns);
                          return finish();
                        },
                        [&](const plan::Join& node) {
                          if (node.outputs_left()) add_input(0);
                          if (node.outputs_right()) add_input(1);
                          return finish(node.mark);
                        },
                        [&](const plan::Aggregate& node) {
                          add(node.groups);
                          add(node.aggregates);
                          return finish(node.set_index);
                        },
                        [&](const plan::Window& node) {
                          add_input(0);
                          add(node.calls);
                          return finish();
                        },
                        [&](const plan::Unnest& node) {
                          add_input(0);
                          add(node.lists);
                          return finish(node.ordinality);
                        },
                        [&](const auto& node) {
                          if constexpr (requires { node.fields; })
                            return SQLSchema(node.fields);
                          else
                            return inputs.back()->schema();
                        },
                    },
                    payload);
}

}  // namespace

CteId NewCteId() {
  static std::atomic<uint64_t> next = 1;
  return CteId{next++};
}

PlanNode::Payload::Payload(const Payload& other) = default;
PlanNode::Payload::Payload(Payload&& other) noexcept = default;
PlanNode::Payload::~Payload() = default;

PlanNode::PlanNode(Payload payload, std::vector<PlanPtr> inputs)
    : payload_(std::move(payload)),
      inputs_(std::move(inputs)),
      schema_(DeriveSchema(payload_, inputs_)) {
  limits::kColumns.Enforce(schema_.num_fields());
  term_count_ = schema_.num_fields();
  if (const auto* scan = As<plan::Scan>()) has_guessed_types_ = scan->table->has_guessed_types();
  for (const PlanPtr& input : inputs_) CountIn(*input);
  ForEachExpr(*this, [&](const ExprPtr& expression) {
    limits::kPlanTerms.Enforce(term_count_ += expression->node_count());
    if (!expression->has_subquery()) return;
    VisitExpr(expression, [&](const ExprPtr& e) {
      if (const auto* subquery = e->As<expr::Subquery>()) CountIn(*subquery->plan);
      return e->has_subquery();
    });
  });
}

void PlanNode::CountIn(const PlanNode& below) {
  depth_ = std::max(depth_, below.depth_ + 1);
  has_guessed_types_ |= below.has_guessed_types_;
  limits::kPlanSteps.Enforce(step_count_ += below.step_count_);
  limits::kPlanTerms.Enforce(term_count_ += below.term_count_);
}

PlanPtr PlanNode::Make(Payload payload, std::vector<PlanPtr> inputs) {
  CheckCancelled();
  return MakeTreeNode<PlanNode>(PlanNode(std::move(payload), std::move(inputs)));
}

PlanPtr PlanNode::WithInputs(std::vector<PlanPtr> inputs) const {
  return Make(payload_, std::move(inputs));
}

}  // namespace bowstring
