#include "logical/plan_node.h"

#include <atomic>

#include "common/collections.h"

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

PlanNode::PlanNode(Payload payload, std::vector<PlanPtr> inputs)
    : payload_(std::move(payload)),
      inputs_(std::move(inputs)),
      schema_(DeriveSchema(payload_, inputs_)) {
  for (const PlanPtr& input : inputs_) depth_ = std::max(depth_, input->depth() + 1);
}

PlanPtr PlanNode::Make(Payload payload, std::vector<PlanPtr> inputs) {
  return PlanPtr(new PlanNode(std::move(payload), std::move(inputs)));
}

PlanPtr PlanNode::WithInputs(std::vector<PlanPtr> inputs) const {
  return Make(payload_, std::move(inputs));
}

}  // namespace bowstring
