#include "execution/sort/ordering.h"

#include "vector/take.h"

namespace bowstring {

Result<std::vector<RowIndex>> Ordering::Sort(const Batch& rows, const TaskContext& query) const {
  if (columns.empty()) return AllRows(rows.size);
  return SortRows(PickColumns(rows, columns).columns, order, query);
}

int Ordering::Compare(const Batch& a, size_t a_row, const Batch& b, size_t b_row) const {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (const int sign =
            CompareInOrder(order[i], a.columns[columns[i]], a_row, b.columns[columns[i]], b_row))
      return sign;
  }
  return 0;
}

}  // namespace bowstring
