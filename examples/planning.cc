// Plans a query from schemas alone, and walks the plan to find the columns that its filters read.
#include <set>

#include "example.h"

namespace {

using bowstring::LogicalPlan;
using bowstring::PlanExpr;

void FindColumns(const PlanExpr& expr, const bowstring::SQLSchema& input,
                 std::set<std::string>* found) {
  if (const auto column = expr.As<PlanExpr::Column>(); column && input.IndexOf(column->id) >= 0)
    found->insert(input.field(input.IndexOf(column->id)).QualifiedName());
  for (const PlanExpr& argument : expr.inputs()) FindColumns(argument, input, found);
}

void FindFiltered(const LogicalPlan& plan, std::set<std::string>* found) {
  if (plan.kind() == LogicalPlan::Kind::kFilter)
    FindColumns(plan.expressions()[0], plan.inputs()[0].schema(), found);
  for (const LogicalPlan& input : plan.inputs()) FindFiltered(input, found);
}

arrow::Status Run() {
  const auto orders = arrow::schema({{"id", arrow::int64()}, {"total", arrow::float64()}});
  const auto refunds = arrow::schema({{"id", arrow::int64()}, {"amount", arrow::float64()}});
  ARROW_ASSIGN_OR_RAISE(
      const LogicalPlan plan,
      bowstring::PlanSql("SELECT id FROM orders o JOIN refunds r USING (id) WHERE amount > total",
                         {{"orders", orders}, {"refunds", refunds}}));
  std::cout << plan.ToString();
  std::set<std::string> filtered;
  FindFiltered(plan, &filtered);
  if (filtered == std::set<std::string>{"o.total", "r.amount"}) return arrow::Status::OK();
  return arrow::Status::Invalid("other columns were found");
}

}  // namespace

int main() { return example::ExitCode(Run()); }
