// The nodes of a physical plan.
//
// The plan is made in full before anything runs (physical_planner.h), and never changes. Opening an
// operator gives the pipeline of its rows. An operator that needs all of an input first, such as a
// join for its build side, runs that input's pipeline while it is being opened.
//
// Three things are left to the operators, as they depend on the rows: whether to spill, which
// runtime filters to hand to the inputs that are opened later, and whether to open those at all.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "execution/collect.h"
#include "execution/pipeline.h"
#include "execution/scan.h"

namespace bowstring {

using Profiles = std::unordered_map<const PlanNode*, NodeProfile>;

// What one run of a physical plan has. What it refers to outlives the run's pipelines.
struct ExecutionContext {
  struct CteRows {
    Blocks rows;
    SQLSchema schema;
  };

  NodeProfile* ProfileOf(const PlanNode& node) const {
    return profiles != nullptr ? &(*profiles)[&node] : nullptr;
  }

  const TaskContext& query;
  // Null but for EXPLAIN ANALYZE.
  Profiles* profiles = nullptr;
  // The CTEs that are in scope.
  std::unordered_map<CteId, std::shared_ptr<const CteRows>> ctes;
};

// It outlives its pipelines. It may be opened many times, as in each round of a recursive CTE.
class PhysicalOperator {
 public:
  using Filters = std::vector<RuntimeFilter>;

  PhysicalOperator(const PhysicalOperator&) = delete;
  PhysicalOperator& operator=(const PhysicalOperator&) = delete;
  virtual ~PhysicalOperator();

  // The pipeline has at least the columns that the operator was planned to give. Rows that fail
  // one of `filters` are of no use above, and may be left out.
  Result<Pipeline> Open(ExecutionContext* context, Filters filters = {}) const;
  // The same with exactly its node's columns, if it was planned to give them all.
  Result<Pipeline> OpenAll(ExecutionContext* context, Filters filters = {}) const;

  const PlanPtr& node() const { return node_; }

 protected:
  explicit PhysicalOperator(PlanPtr node);

  // The filters of those of `columns` that are plain copies of the input's, on the input's.
  static Filters FiltersBelow(const Filters& filters, const std::vector<Computed>& columns);

 private:
  virtual Result<Pipeline> OpenPipeline(ExecutionContext* context,
                                        const Filters& filters) const = 0;

  PlanPtr node_;
  bool takes_filters_ = true;
};

using PhysicalPtr = std::unique_ptr<const PhysicalOperator>;

}  // namespace bowstring
