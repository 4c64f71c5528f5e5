#include "formats/excel/merged_cells.h"

#include <algorithm>

#include "formats/excel/xml_reader.h"
#include "formats/file_limits.h"

namespace bowstring {

Result<std::vector<MergedArea>> ReadMergedAreas(const Sheet& sheet) {
  std::vector<MergedArea> areas;
  uint64_t cells = 0;
  const auto visit = [&](const XmlElement& element, std::string_view /*parent*/) {
    if (element.name() != "mergeCell") return Status::OK();
    const auto [first, last] = ParseCellRange(element["ref"]).value_or(CellRange());
    if (!first.row || !first.column || !last.row || !last.column) return Status::OK();
    areas.push_back({*first.row, *last.row, *first.column, *last.column});
    cells += uint64_t{*last.row - *first.row + 1} * (*last.column - *first.column + 1);
    if (cells <= kMostUnstoredCells) return CheckWorkbookEntries(areas.size());
    return Error(ErrorCode::kLimitExceeded, "its merged areas have more than ", kMostUnstoredCells,
                 " cells")
        .ToStatus();
  };
  RETURN_IF_ERROR(GuardRead(sheet.file.name(), [&] {
    ASSIGN_OR_RETURN(const auto archive, ZipArchive::Open(sheet.file));
    return VisitElements(archive.get(), sheet.part, visit).status();
  }));
  std::ranges::sort(areas, {}, &MergedArea::first_row);
  return areas;
}

std::optional<uint32_t> MergeFiller::next_covered_row() const {
  return open_.empty() ? std::nullopt : std::optional(next_row_);
}

size_t MergeFiller::covered_bytes() const {
  size_t bytes = 0;
  for (const auto& [area, value] : open_)
    bytes += (area.last_column - area.first_column + 1) * (sizeof(SheetCell) + value.text.size());
  return bytes;
}

void MergeFiller::Enter(const SheetRow& row) {
  for (; !ahead_.empty() && ahead_[0].first_row <= row.number; ahead_ = ahead_.subspan(1)) {
    const SheetCell* const value = row.Find(ahead_[0].first_column);
    if (ahead_[0].first_row == row.number && value != nullptr) open_.push_back({ahead_[0], *value});
  }
}

void MergeFiller::Fill(SheetRow* row) {
  if (open_.empty()) return;
  // The copies come first, so that they replace any value which the merging hides.
  std::vector<SheetCell> cells;
  for (const auto& [area, value] : open_) {
    for (uint32_t column = area.first_column; column <= area.last_column; ++column) {
      SheetCell& copy = cells.emplace_back(value);
      copy.column = column;
      copy.is_repeat = column > area.first_column;
    }
  }
  std::ranges::move(row->cells, std::back_inserter(cells));
  std::ranges::stable_sort(cells, {}, &SheetCell::column);
  cells.erase(std::ranges::unique(cells, {}, &SheetCell::column).begin(), cells.end());
  row->cells = std::move(cells);
  next_row_ = row->number + 1;
  std::erase_if(open_, [&](const OpenArea& own) { return own.area.last_row < next_row_; });
}

}  // namespace bowstring
