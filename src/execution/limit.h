// LIMIT and OFFSET.
#pragma once

#include <utility>

#include "execution/physical_operator.h"

namespace bowstring {

// Stops its input as soon as it has the rows.
class PhysicalLimit : public PhysicalOperator {
 public:
  PhysicalLimit(PlanPtr node, PhysicalPtr input)
      : PhysicalOperator(std::move(node)), input_(std::move(input)) {}

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  PhysicalPtr input_;
};

}  // namespace bowstring
