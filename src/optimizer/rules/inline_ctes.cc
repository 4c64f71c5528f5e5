// Puts a CTE's definition where it is read, so that filters and joins can reach into it. One that
// is read several times is computed once instead, unless it is hardly more than a scan.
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

}  // namespace bowstring
