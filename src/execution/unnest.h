// A row for each element of a list.
#pragma once

#include <utility>
#include <vector>

#include "execution/physical_operator.h"

namespace bowstring {

// Gives the input's `kept` columns, then the unnest's own.
class PhysicalUnnest : public PhysicalOperator {
 public:
  PhysicalUnnest(PlanPtr node, PhysicalPtr input, std::vector<SQLField> kept)
      : PhysicalOperator(std::move(node)), input_(std::move(input)), kept_(std::move(kept)) {}

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  PhysicalPtr input_;
  std::vector<SQLField> kept_;
};

}  // namespace bowstring
