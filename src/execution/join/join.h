// Every kind of join, in any amount of memory.
#pragma once

#include <utility>

#include "execution/join/join_layout.h"
#include "execution/physical_operator.h"

namespace bowstring {

// Runs the right input to its end, and then opens the left. Both give the layout's input columns.
class PhysicalJoin : public PhysicalOperator {
 public:
  PhysicalJoin(PlanPtr node, JoinLayout layout, PhysicalPtr left, PhysicalPtr right)
      : PhysicalOperator(std::move(node)),
        layout_(std::move(layout)),
        left_(std::move(left)),
        right_(std::move(right)) {}

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  JoinLayout layout_;
  PhysicalPtr left_;
  PhysicalPtr right_;
};

}  // namespace bowstring
