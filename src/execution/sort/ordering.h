// An order of rows, by some of their columns.
#pragma once

#include <vector>

#include "execution/sort/sort_rows.h"

namespace bowstring {

struct Ordering {
  std::vector<size_t> columns;
  std::vector<SortOrder> order;

  void Add(size_t column, SortOrder how = {}) {
    columns.push_back(column);
    order.push_back(how);
  }

  // The rows are flat. Those that tie keep their order.
  Result<std::vector<RowIndex>> Sort(const Batch& rows, const TaskContext& query) const;

  // Negative if a's row comes first, and zero for a tie.
  int Compare(const Batch& a, size_t a_row, const Batch& b, size_t b_row) const;
};

}  // namespace bowstring
