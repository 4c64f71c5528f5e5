#include "formats/excel/options.h"

namespace bowstring {

ExcelOptions::ExcelOptions(OptionReader* options)
    : TableOptions(options), sheet(options->Text("sheet sheet_name")) {
  if (const std::optional<std::string> text = options->Text("range")) {
    const std::optional<CellRange> parsed = ParseCellRange(*text);
    if (!parsed) options->Reject("such as 'B3:D10', 'B3:D', 'B:D' or 'B3'");
    range = parsed.value_or(CellRange());
  }
  // A range that names its first row leaves no titles to look for.
  if (range.first.row && !skip) skip = 0;
  fill_merged = options->Flag("fill_merged").value_or(false);
  const auto choice = options->Choice("uncomputed", {"error", "null", "stored"});
  if (choice == "null") uncomputed = Uncomputed::kNull;
  if (choice == "stored") uncomputed = Uncomputed::kStored;
  formats = TakeTimeFormats(options);
  if (const auto mark = options->Choice("decimal_separator", {".", ","}))
    decimal_comma = mark == ",";
}

}  // namespace bowstring
