#include "optimizer/optimizer.h"

#include <array>
#include <variant>

#include "common/identifier.h"
#include "optimizer/estimator.h"
#include "optimizer/rules.h"
#include "plan/plan_printer.h"

namespace bowstring {
namespace {

struct Rule {
  using Plain = PlanPtr (*)(const PlanPtr&);
  // These share one estimator, so that a table is sampled once.
  using Costed = PlanPtr (*)(const PlanPtr&, Estimator*);

  PlanPtr Apply(const PlanPtr& plan, Estimator* estimator) const {
    if (const Plain* plain = std::get_if<Plain>(&rewrite)) return (*plain)(plan);
    estimator->AddCtes(plan);
    return std::get<Costed>(rewrite)(plan, estimator);
  }

  std::string_view name;
  std::variant<Plain, Costed> rewrite;
  bool is_required = false;
};

constexpr auto kRules = std::to_array<Rule>({
    {"lower", Lower, true},
    {"merge_projections", MergeProjections},
    {"inline_ctes", InlineCtes},
    {"prune_columns", PruneColumns},
    {"simplify_expressions", SimplifyExpressions},
    {"push_filters", PushFilters},
    {"inline_ctes", InlineExpandingCtes},
    {"find_ranges", FindRanges},
    {"push_limits", PushLimits},
    {"drop_group_keys", DropGroupKeys},
    {"share_aggregates", ShareAggregates},
    {"share_subplans", ShareSubplans},
    {"split_distinct", SplitDistinct},
    {"aggregate_early", AggregateEarly},
    {"order_joins", OrderJoins},
    {"share_scans", ShareScans},
    {"share_json_parsing", ShareJsonParsing},
    {"aggregate_partitions", AggregatePartitions},
    {"push_fields", PushFields},
    {"prune_columns", PruneColumns},
    {"find_join_keys", FindJoinKeys, true},
    {"prune_fields", PruneFields},
});

Status Verify(const Rule& rule, const PlanPtr& before, const PlanPtr& after) {
  Status status = VerifyPlan(after);
  if (!std::ranges::equal(before->schema().fields(), after->schema().fields(), {}, &SQLField::id,
                          &SQLField::id)) {
    status = Status::Invalid("the plan's columns have changed");
  }
  if (status.ok()) return status;
  return Error(ErrorCode::kInternal, "after ", rule.name, ", ", status.message())
      .Detail(PrintPlan(after))
      .ToStatus();
}

}  // namespace

Status CheckDisabledRules(const SessionOptions& options) {
  for (const std::string& name : options.disabled_rules) {
    // This one is applied while the query runs (execution/use_statistics.h).
    if (name == "use_statistics") continue;
    const auto* rule = std::ranges::find(kRules, name, &Rule::name);
    if (rule != kRules.end() && !rule->is_required) continue;
    return Error(ErrorCode::kInvalidArgument, "disabled_rules has ", Quoted(name),
                 ", which is no optional rule")
        .ToStatus();
  }
  return Status::OK();
}

Result<PlanPtr> Optimize(const PlanPtr& plan, const SessionOptions& options) {
  RETURN_IF_ERROR(CheckDisabledRules(options));
  return Guarded([&]() -> Result<PlanPtr> {
    PlanPtr current = plan;
    Estimator estimator(plan);
    for (const Rule& rule : kRules) {
      const bool is_off =
          !options.optimizer || std::ranges::count(options.disabled_rules, rule.name) > 0;
      if (is_off && !rule.is_required) continue;
      current = rule.Apply(current, &estimator);
      if (options.verify_plans) RETURN_IF_ERROR(Verify(rule, plan, current));
    }
    return current;
  });
}

}  // namespace bowstring
