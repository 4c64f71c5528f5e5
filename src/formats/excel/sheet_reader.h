// One pass over the rows of a sheet.
#pragma once

#include <memory>
#include <optional>

#include "formats/excel/merged_cells.h"
#include "formats/excel/shared_strings.h"
#include "formats/excel/sheet_parser.h"

namespace bowstring {

// A sheet, and how to read it.
struct SheetSource {
  static Result<std::shared_ptr<const SheetSource>> Open(const InputFile& file,
                                                         const ExcelOptions& options);

  // The first row that the options `range` and `skip` leave.
  uint32_t first_row() const;
  bool IsNullText(const SheetCell& cell) const;

  Sheet sheet;
  ExcelOptions options;
  // Only if they are to be filled.
  std::vector<MergedArea> merged{};
};

// Gives the rows that have cells within the range, and only those cells.
class SheetReader {
 public:
  // Both outlive it.
  SheetReader(const SheetSource& source, const TaskContext& query);

  // Nothing at the end.
  Result<std::optional<SheetRow>> Next();
  // Reads on to the ends of the parts, where their checksums are.
  Status Finish();

 private:
  Status Open();
  Result<std::optional<SheetRow>> NextInRange();
  Result<std::optional<SheetRow>> NextFilled();
  Status LookUpStrings(SheetRow* row);
  Status Hold(size_t row_bytes);

  const SheetSource& source_;
  const TaskContext& query_;
  MemoryReservation memory_;
  std::unique_ptr<ZipArchive> archive_;
  SheetParser parser_;
  std::optional<XmlReader> xml_;
  SharedStrings strings_;
  MergeFiller merged_;
};

// For a formula whose result the workbook does not have.
Status UncomputedFormula(const Sheet& sheet, uint32_t column, uint32_t row);

}  // namespace bowstring
