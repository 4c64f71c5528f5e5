// Window functions.
#pragma once

#include <memory>
#include <vector>

#include "execution/physical_operator.h"

namespace bowstring {

struct WindowSpec;

// Gives the input's `kept` columns, and then the calls.
class PhysicalWindow : public PhysicalOperator {
 public:
  PhysicalWindow(const PlanPtr& node, PhysicalPtr input, const std::vector<SQLField>& kept);

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  PhysicalPtr input_;
  std::shared_ptr<const WindowSpec> spec_;
};

}  // namespace bowstring
