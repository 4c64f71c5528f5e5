// A relation's name as a value: the struct of its columns.
#pragma once

#include <span>
#include <vector>

#include "binder/lookup.h"
#include "plan/plan_node.h"

namespace bowstring {

// NULL where an outer join has found no row of the relation. `columns` come out of `inputs`.
Result<ExprPtr> WholeRow(NameParts relation, const std::vector<SQLField>& columns,
                         std::span<const PlanPtr> inputs);

}  // namespace bowstring
