// A result as a table for people to read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bowstring/format.h"

namespace bowstring {

struct Grid {
  // Nothing is NULL.
  using Cell = std::optional<std::string>;

  struct Column {
    std::string name;
    std::string type;
    bool is_number = false;
    std::vector<Cell> cells{};
  };

  // Of more than `most_rows`, it keeps the first half and the last. Its text is harmless, but for
  // the characters in `kept`.
  static arrow::Result<Grid> Read(arrow::RecordBatchReader* rows, size_t most_rows,
                                  std::string_view kept);

  std::string Boxed(const TableStyle& style) const;
  std::string Markdown() const;

  std::vector<Column> columns;
  size_t total_rows = 0;
  size_t shown_rows = 0;
  // Whether rows follow that were not counted.
  bool has_more = false;
};

}  // namespace bowstring
