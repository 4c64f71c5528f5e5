// Plans as text, for EXPLAIN and for tests.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plan/plan_node.h"

namespace bowstring {

struct PlanLine {
  // It belongs to the last line before it that is less deep.
  size_t depth = 0;
  std::string text;
};

std::vector<PlanLine> PlanLines(const PlanPtr& root);

// One node a line, inputs indented. Ids are numbered as they first appear, so two plans of the
// same shape print alike. `annotate`, if given, adds to the end of a node's line.
std::string PrintPlan(const PlanPtr& root,
                      const std::function<std::string(const PlanNode&)>& annotate = nullptr);

}  // namespace bowstring
