// Repeating the value of a merged area in all its cells.
#pragma once

#include <optional>
#include <vector>

#include "formats/excel/cell_range.h"
#include "formats/excel/workbook.h"

namespace bowstring {

struct MergedArea {
  uint32_t first_row;
  uint32_t last_row;
  uint32_t first_column;
  uint32_t last_column;
};

// They are listed after the cells, so this takes a pass over the sheet. In order of first row.
Result<std::vector<MergedArea>> ReadMergedAreas(const Sheet& sheet);

class MergeFiller {
 public:
  // `areas` outlive it.
  explicit MergeFiller(std::span<const MergedArea> areas) : ahead_(areas) {}

  // The row after the last one that was filled, if an area reaches into it.
  std::optional<uint32_t> next_covered_row() const;
  // Of the cells that Fill adds.
  size_t covered_bytes() const;

  // Notes the areas that start in the row. Rows come in order, and include every covered one.
  void Enter(const SheetRow& row);
  void Fill(SheetRow* row);

 private:
  struct OpenArea {
    MergedArea area;
    SheetCell value;
  };

  std::span<const MergedArea> ahead_;
  std::vector<OpenArea> open_;
  uint32_t next_row_ = 0;
};

}  // namespace bowstring
