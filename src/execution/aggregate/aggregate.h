// GROUP BY and aggregate functions.
#pragma once

#include <memory>

#include "execution/physical_operator.h"

namespace bowstring {

struct AggregateSpec;

// Gives all of its node's columns.
class PhysicalAggregate : public PhysicalOperator {
 public:
  PhysicalAggregate(const PlanPtr& node, PhysicalPtr input);

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  PhysicalPtr input_;
  std::shared_ptr<const AggregateSpec> spec_;
};

}  // namespace bowstring
