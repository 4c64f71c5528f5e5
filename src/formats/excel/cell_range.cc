#include "formats/excel/cell_range.h"

#include "formats/excel/xml_reader.h"
#include "types/text_cursor.h"

namespace bowstring {

std::optional<CellReference> ParseCellReference(std::string_view text) {
  constexpr uint32_t kLetters = 26;
  CellReference cell;
  if (text.starts_with('$')) text.remove_prefix(1);
  uint32_t column = 0;
  for (; !text.empty() && IsLetter(text[0]); text.remove_prefix(1)) {
    column = (column * kLetters) + ((text[0] | 0x20) - 'a' + 1);
    if (column > kSheetColumns) return std::nullopt;
    cell.column = column - 1;
  }
  if (text.empty()) return cell.column ? std::optional(cell) : std::nullopt;
  if (text.starts_with('$')) text.remove_prefix(1);
  const uint32_t row = ParseXmlIndex(text).value_or(0);
  if (row == 0 || row > kSheetRows) return std::nullopt;
  cell.row = row - 1;
  return cell;
}

std::optional<CellRange> ParseCellRange(std::string_view text) {
  const size_t colon = text.find(':');
  const std::optional<CellReference> first = ParseCellReference(text.substr(0, colon));
  if (!first) return std::nullopt;
  if (colon == std::string_view::npos)
    return first->column && first->row ? std::optional(CellRange{*first, {}}) : std::nullopt;
  const std::optional<CellReference> last = ParseCellReference(text.substr(colon + 1));
  if (!last || last->column.value_or(kSheetColumns) < first->column.value_or(0) ||
      last->row.value_or(kSheetRows) < first->row.value_or(0))
    return std::nullopt;
  return CellRange{*first, *last};
}

std::string CellName(uint32_t column, uint32_t row) {
  constexpr uint32_t kLetters = 26;
  std::string name = std::to_string(row + 1);
  for (uint32_t left = column + 1; left > 0; left = (left - 1) / kLetters)
    name.insert(name.begin(), static_cast<char>('A' + ((left - 1) % kLetters)));
  return name;
}

}  // namespace bowstring
