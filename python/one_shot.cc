#include "one_shot.h"

#include <algorithm>
#include <set>

#include <arrow/type.h>

namespace bowstring::python {
namespace {

// The first field of each stream.
std::set<std::weak_ptr<arrow::Field>, std::owner_less<>> marked;

bool SubqueryReadsOneShot(const PlanExpr& expr) {
  const auto subquery = expr.As<PlanExpr::Subquery>();
  return (subquery && ReadsOneShot(subquery->plan)) ||
         std::ranges::any_of(expr.inputs(), SubqueryReadsOneShot);
}

}  // namespace

void MarkOneShot(const arrow::Schema& schema) {
  std::erase_if(marked, [](const auto& field) { return field.expired(); });
  if (schema.num_fields() > 0) marked.insert(schema.field(0));
}

bool ReadsOneShot(const LogicalPlan& plan) {
  if (plan.As<LogicalPlan::Scan>()) {
    const SQLSchema schema = plan.schema();
    return schema.num_fields() == 0 || marked.contains(schema.field(0).field());
  }
  return std::ranges::any_of(plan.inputs(), ReadsOneShot) ||
         std::ranges::any_of(plan.expressions(), SubqueryReadsOneShot);
}

}  // namespace bowstring::python
