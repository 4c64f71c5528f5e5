// The query that computes a statement's changes to a table.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "binder/relation.h"

namespace bowstring {

struct ChangePlan {
  // A row for each change. First come the new values of `columns`, then the columns that the three
  // positions below give, and then those of RETURNING.
  Relation rows;

  // The table's columns that are inserted or updated, and the rest of each key that has one of
  // those. Ascending.
  std::vector<int> columns;
  // Those that an update stores.
  std::vector<int> updated;
  bool inserts = false;
  bool deletes = false;

  // Each is -1 if there is no such column.
  // A BIGINT: the row to update or delete, or NULL for a row to insert.
  int row_id = -1;
  // A BOOLEAN. There is one if there is a row id.
  int is_deleted = -1;
  // A VARCHAR: unless it is NULL, why the statement fails.
  int violation = -1;
  int first_returned = 0;

  // For DELETE, where it does no harm if several rows have one row id.
  bool allows_repeats = false;
  // Nothing needs to be computed, as the table just becomes empty.
  bool deletes_all = false;
  // For ON CONFLICT DO NOTHING, positions among the table's keys. A row that would repeat a value
  // of one of them is left out.
  std::vector<size_t> skipping_keys;

  // These two are for tools.
  Qualifier target;
  // The column with the position of the clause that a row takes, if there is a choice.
  std::optional<ColumnId> clause;

  bool has_returning() const { return first_returned < rows.names.num_fields(); }
  Relation Returned() const {
    const std::vector<SQLField>& fields = rows.names.fields();
    return {rows.plan, SQLSchema({fields.begin() + first_returned, fields.end()}), rows.written};
  }
};

}  // namespace bowstring
