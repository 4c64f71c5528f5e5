// Reading a table's rows in order, on one thread.
#pragma once

#include <memory>
#include <optional>

#include "plan/table.h"

namespace bowstring {

class RowScan {
 public:
  // It is part of this thread's query, if there is one.
  static Result<std::unique_ptr<RowScan>> Of(TablePtr table, std::vector<ColumnPath> columns);
  // With all of its columns.
  static Result<std::unique_ptr<RowScan>> Of(const TablePtr& table);

  // Nothing at the end.
  Result<std::optional<Batch>> Next();
  // The position in the table of the last batch's first row, if the table has a CountRows.
  std::optional<size_t> first_row_id() const { return cursor_->first_row_id(); }

 private:
  TablePtr table_;
  std::unique_ptr<TaskContext> own_query_;
  std::unique_ptr<TableScan> scan_;
  std::unique_ptr<ScanCursor> cursor_;
  size_t width_ = 0;
  bool is_in_morsel_ = false;
};

}  // namespace bowstring
