// GROUP BY and aggregate functions.
#pragma once

#include "execution/pipeline.h"
#include "functions/aggregate/accumulator.h"

namespace bowstring {

// Runs `input` to its end. `node` is a plan::Aggregate, and the result has all its columns.
Result<Pipeline> RunAggregate(const PlanPtr& node, const Pipeline& input,
                              const QueryContext& query);

// An aggregate or window call's kernel, DISTINCT and ORDER BY included, and what that takes.
struct AggregateCall {
  explicit AggregateCall(const BoundExpr& call);

  AggregateKernel kernel;
  std::vector<ExprPtr> inputs;
  ExprPtr filter;
};

}  // namespace bowstring
