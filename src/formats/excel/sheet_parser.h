// From the XML of a worksheet to rows of typed cells.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/excel/options.h"
#include "formats/excel/workbook.h"
#include "formats/excel/xml_reader.h"

namespace bowstring {

// The sheet's stated dimension is often wrong, and is not looked at.
class SheetParser : public XmlHandler {
 public:
  // `sheet` outlives it.
  SheetParser(const Sheet& sheet, Uncomputed uncomputed) : sheet_(sheet), uncomputed_(uncomputed) {}

  Status Start(const XmlElement& element) override;
  Status End(std::string_view name) override;
  Status Text(std::string_view piece) override;

  // The finished rows that have cells, for the caller to take. Shared strings are not looked up.
  std::deque<SheetRow>& rows() { return rows_; }
  // Of the row that is not finished.
  size_t pending_bytes() const { return row_bytes_; }

 private:
  // What the XML says of a cell.
  struct RawCell {
    uint32_t column = 0;
    std::string type{};
    NumberFormat format = NumberFormat::kNumber;
    bool has_formula = false;
    bool has_value = false;
    bool is_total = false;
    std::string value{};
    // The cells that its formula fills, if that is an array formula.
    std::optional<CellRange> array{};
  };

  Status StartRow(const XmlElement& element);
  Status EndRow();
  Status StartCell(const XmlElement& element);
  Status EndCell();
  bool IsUncomputed() const;
  Status TakeUncomputed();
  Result<SheetCell> TypedCell();
  Status BadCell(std::string_view problem) const;

  const Sheet& sheet_;
  Uncomputed uncomputed_;
  std::deque<SheetRow> rows_;

  std::optional<SheetRow> row_;
  size_t row_bytes_ = 0;
  // A row or a cell that does not say where it is follows the one before.
  uint32_t next_row_ = 0;
  uint32_t next_column_ = 0;
  bool is_row_placed_ = false;

  std::optional<RawCell> cell_;
  std::string run_;
  bool is_in_run_ = false;

  // By column, the row after the last that an uncomputed array formula fills. Only its first cell
  // has the formula.
  std::vector<uint32_t> array_ends_;
  uint64_t array_columns_ = 0;
};

}  // namespace bowstring
