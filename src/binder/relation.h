// A plan together with the names that reach its columns.
#pragma once

#include "bowstring/options.h"
#include "plan/plan_node.h"

namespace bowstring {

struct SelectList;

// Every id in `names` is one of the plan's. The two differ after USING, where a merged key is a
// further name for one side's column.
struct Relation {
  PlanPtr plan;
  SQLSchema names;
  // The select list in SQL that gives the columns their names, or null.
  std::shared_ptr<const SelectList> written{};
  // For a DataFrame: the handles and outer columns of its steps that could be meant as a
  // correlation, if it becomes a subquery of a frame that they reach too.
  std::vector<ColumnId> doubtful_handles{};

  // With the names in the plan's own schema.
  static Relation Of(PlanPtr plan);

  // The columns of `*`.
  std::vector<SQLField> Visible() const;

  // A plan of just those columns.
  PlanPtr VisiblePlan() const;

  // A copy with new ids, for use in another query than the one it was written in.
  Relation Copy() const;
};

// The schema in which a result leaves the engine: no qualifiers, and no name twice.
Result<std::shared_ptr<arrow::Schema>> OutputSchema(const Relation& relation,
                                                    DuplicateOutputNames mode);

}  // namespace bowstring
