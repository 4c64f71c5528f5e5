// Moves a limit below projections, and tells a sort or a union how few rows are wanted.
//
//   Limit 10              Project ...
//     Project ...    =>     Limit 10
//       Sort k#1              Sort k#1 top 10
#include "optimizer/rules.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

PlanPtr PushLimit(const PlanPtr& node) {
  CheckStackDepth();
  const auto* limit = node->As<plan::Limit>();
  if (limit == nullptr || !limit->count) return node;
  const PlanPtr& below = node->input(0);
  const int64_t rows = *limit->count + limit->offset;
  if (below->Is<plan::Project>())
    return below->WithInputs({PushLimit(node->WithInputs({below->input(0)}))});
  if (below->Is<plan::With>())
    return below->WithInputs({below->input(0), PushLimit(node->WithInputs({below->input(1)}))});
  if (const auto* sort = below->As<plan::Sort>(); sort != nullptr && !sort->limit) {
    return node->WithInputs({PlanNode::Make(plan::Sort{sort->keys, rows}, below->inputs())});
  }
  if (!below->Is<plan::SetOperation>()) return node;
  return node->WithInputs({MapInputs(below, [&](const PlanPtr& input) {
    return PushLimit(PlanNode::Make(plan::Limit{rows}, {input}));
  })});
}

}  // namespace

PlanPtr PushLimits(const PlanPtr& root) { return RewritePlan(root, PushLimit); }

}  // namespace bowstring
