// Which columns a PIVOT makes: the values that head them, and their names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binder/builder.h"

namespace bowstring {

struct PivotHeading {
  std::string name;
  // A literal for each key, of the key's type.
  std::vector<ExprPtr> values;
};

struct PivotHeadings {
  std::vector<ExprPtr> keys;
  std::vector<PivotHeading> all;
  // False if `all` depends on rows or parameters that check mode does not have.
  bool are_known = true;
};

// Every combination of the items' values. `scope` has the columns of `input`.
Result<PivotHeadings> BindPivotHeadings(const std::vector<syntax::PivotColumn>& items,
                                        const PlanPtr& input, Binder* scope,
                                        const ValueFinder& find_values);

}  // namespace bowstring
