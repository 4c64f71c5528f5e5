// Plans as text, for EXPLAIN and for tests.
#pragma once

#include <functional>
#include <string>

#include "logical/plan_node.h"

namespace bowstring {

// One node a line, inputs indented. Ids are numbered as they first appear, so two plans of the
// same shape print alike. `annotate`, if given, adds to the end of a node's line.
std::string PrintPlan(const PlanPtr& root,
                      const std::function<std::string(const PlanNode&)>& annotate = nullptr);

}  // namespace bowstring
