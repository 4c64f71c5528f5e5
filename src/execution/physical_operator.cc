#include "execution/physical_operator.h"

#include <utility>

#include "plan/filter_pushdown.h"
#include "plan/plan_util.h"
#include "runtime/recursion.h"

namespace bowstring {

PhysicalOperator::PhysicalOperator(PlanPtr node) : node_(std::move(node)) {
  // A runtime filter is skipped while it drops few rows. That can leave partial groups further up,
  // which no expression may fail on. A scan's own predicate sees only stored rows.
  if (node_->Is<plan::Filter>() && node_->input(0)->Is<plan::Scan>()) return;
  ForEachExpr(*node_, [&](const ExprPtr& e) { takes_filters_ &= !e->can_fail(); });
}

PhysicalOperator::~PhysicalOperator() = default;

Result<Pipeline> PhysicalOperator::Open(ExecutionContext* context, Filters filters) const {
  CheckStackDepth();
  if (!takes_filters_) filters.clear();
  NodeProfile* const profile = context->ProfileOf(*node_);
  const ScopedTimer timer(profile);
  ASSIGN_OR_RETURN(Pipeline pipeline, OpenPipeline(context, filters));
  // A scan counts the rows that it reads.
  if (profile == nullptr || node_->Is<plan::Scan>()) return pipeline;
  pipeline.Add(
      [profile](BatchConsumer next) -> BatchConsumer {
        return [profile, next = std::move(next)](Batch batch) {
          profile->rows += static_cast<int64_t>(batch.size);
          return next(std::move(batch));
        };
      },
      pipeline.schema());
  return pipeline;
}

Result<Pipeline> PhysicalOperator::OpenAll(ExecutionContext* context, Filters filters) const {
  ASSIGN_OR_RETURN(Pipeline pipeline, Open(context, std::move(filters)));
  pipeline.Keep(node_->schema().fields());
  return pipeline;
}

PhysicalOperator::Filters PhysicalOperator::FiltersBelow(const Filters& filters,
                                                         const std::vector<Computed>& columns) {
  Filters below;
  for (const RuntimeFilter& filter : filters) {
    if (const auto source = SourceOfColumn(filter.column, columns))
      below.emplace_back(filter).column = *source;
  }
  return below;
}

}  // namespace bowstring
