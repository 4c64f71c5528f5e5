// From a plan to pipelines.
#pragma once

#include <memory>
#include <unordered_map>

#include "execution/collect.h"
#include "execution/scan.h"

namespace bowstring {

using Profiles = std::unordered_map<const PlanNode*, NodeProfile>;

// Walks a plan from the top. A node that needs all of an input, such as a join's build side,
// runs it on the spot, so what it learns can be handed down to the inputs that come after.
class PlanRunner {
 public:
  // Both outlive the runner and its pipelines. `profiles` may be null.
  explicit PlanRunner(const TaskContext& query, Profiles* profiles = nullptr)
      : query_(query), profiles_(profiles) {}

  // A pipeline of exactly the plan's columns.
  Result<Pipeline> OpenAll(const PlanPtr& node, std::vector<RuntimeFilter> tests = {});

 private:
  struct CteRows {
    Blocks rows;
    SQLSchema schema;
  };

  Result<Pipeline> Open(const PlanPtr& node, RowRequest request);
  Result<Pipeline> OpenNode(const PlanPtr& node, const RowRequest& request);
  Result<Pipeline> OpenInput(const PlanPtr& node, RowRequest request);
  Result<Pipeline> OpenValues(const PlanPtr& node);
  Result<Pipeline> OpenJoin(const PlanPtr& node, const RowRequest& request);
  Result<Pipeline> OpenSort(const PlanPtr& node, const RowRequest& request);
  Pipeline OpenUnion(const PlanPtr& node, const RowRequest& request) const;
  Result<Pipeline> OpenWith(const PlanPtr& node, const RowRequest& request);
  Pipeline OpenRecursive(const PlanPtr& node) const;
  Result<Pipeline> OpenCteScan(const plan::CteScan& scan, const RowRequest& request);
  Pipeline NoRows(const PlanPtr& node) const;
  NodeProfile* ProfileOf(const PlanPtr& node) const {
    return profiles_ != nullptr ? &(*profiles_)[node.get()] : nullptr;
  }

  const TaskContext& query_;
  Profiles* profiles_;
  std::unordered_map<CteId, std::shared_ptr<const CteRows>> ctes_;
};

}  // namespace bowstring
