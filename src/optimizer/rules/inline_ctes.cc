// Puts a CTE's definition where it is read, so that filters and joins can reach into it. One that
// is read several times is computed once instead, unless it is hardly more than a scan, or is a
// join that gives many more rows than it reads.
#include "optimizer/estimator.h"
#include "optimizer/rules.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// A read in a recursive step happens in every round.
size_t CountReads(const PlanPtr& node, CteId id) {
  CheckStackDepth();
  const auto* scan = node->As<plan::CteScan>();
  size_t reads = scan != nullptr && scan->id == id ? 1 : 0;
  for (const PlanPtr& input : node->inputs()) reads += CountReads(input, id);
  return node->Is<plan::RecursiveCte>() ? 2 * reads : reads;
}

bool IsPlainScan(const PlanPtr& node) {
  CheckStackDepth();
  const auto* project = node->As<plan::Project>();
  if (project == nullptr) return node->Is<plan::Scan>();
  return std::ranges::all_of(project->columns, PassesThrough) && IsPlainScan(node->input(0));
}

// The rows that it scans, if it only joins and filters them, and gives the same each time.
std::optional<double> RowsReadByJoins(const PlanPtr& node, Estimator* estimator) {
  CheckStackDepth();
  if (node->Is<plan::Scan>()) return estimator->Rows(node);
  bool is_plain = node->Is<plan::Project>() || node->Is<plan::Filter>() || IsReorderableJoin(node);
  ForEachExpr(*node, [&](const ExprPtr& e) { is_plain &= !e->is_volatile(); });
  if (!is_plain) return std::nullopt;
  double total = 0;
  for (const PlanPtr& input : node->inputs()) {
    const std::optional<double> rows = RowsReadByJoins(input, estimator);
    if (!rows) return std::nullopt;
    total += *rows;
  }
  return total;
}

}  // namespace

PlanPtr InlineCte(const PlanPtr& with) {
  return RewritePlan(with->input(1), [&](const PlanPtr& node) {
    const auto* scan = node->As<plan::CteScan>();
    if (scan == nullptr || scan->id != with->As<plan::With>()->id) return node;
    IdMap ids;
    const PlanPtr copy = CopyWithNewIds(with->input(0), &ids);
    plan::Project project;
    for (size_t i = 0; i < scan->fields.size(); ++i) {
      project.columns.push_back(
          {scan->fields[i], MakeColumn(scan->fields[i].WithId(ids.at(scan->sources[i])))});
    }
    return PlanNode::Make(std::move(project), {copy});
  });
}

PlanPtr InlineCtes(const PlanPtr& root) {
  return RewritePlan(root, [](const PlanPtr& node) {
    const auto* with = node->As<plan::With>();
    const bool inlines = with != nullptr &&
                         (IsPlainScan(node->input(0)) || CountReads(node->input(1), with->id) <= 1);
    return inlines ? InlineCte(node) : node;
  });
}

// Estimates need the joins' conditions in place, so this runs after filters are pushed.
PlanPtr InlineExpandingCtes(const PlanPtr& root, Estimator* estimator) {
  constexpr double kLeastGrowth = 2;
  constexpr size_t kMostReads = 3;
  return RewritePlan(root, [&](const PlanPtr& node) {
    const auto* with = node->As<plan::With>();
    if (with == nullptr) return node;
    const std::optional<double> read = RowsReadByJoins(node->input(0), estimator);
    const bool inlines = read && estimator->Rows(node->input(0)) > kLeastGrowth * *read &&
                         CountReads(node->input(1), with->id) <= kMostReads;
    return inlines ? PushFilters(InlineCte(node)) : node;
  });
}

}  // namespace bowstring
