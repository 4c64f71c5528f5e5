#include "formats/excel/sheet_parser.h"

#include <algorithm>

#include <re2/re2.h>

#include "common/identifier.h"
#include "formats/excel/shared_strings.h"
#include "formats/file_limits.h"
#include "formats/text/chunk_stream.h"

namespace bowstring {
namespace {

// As AutoSum and a table's Total Row write it.
bool SumsCellsAbove(std::string_view formula, uint32_t column, uint32_t row) {
  static const RE2 of_table(R"(SUBTOTAL\(1\d\d,[^\[]*\[[^\[\]]+\]\))");
  static const RE2 of_range(R"((?:SUM\(|SUBTOTAL\((?:10)?9,)([$A-Z\d]+:[$A-Z\d]+)\))");
  if (!formula.starts_with("SU")) return false;
  std::string_view range;
  if (!RE2::FullMatch(formula, of_range, &range)) return RE2::FullMatch(formula, of_table);
  const auto [first, last] = ParseCellRange(range).value_or(CellRange());
  return first.column == column && last.column == column && last.row.value_or(row) < row;
}

}  // namespace

Status SheetParser::Start(const XmlElement& element) {
  const std::string_view name = element.name();
  if (!cell_) {
    if (name == "c") return StartCell(element);
    return name == "row" ? StartRow(element) : Status::OK();
  }
  cell_->has_formula |= name == "f";
  if (name == "f" && element["t"] == "array") cell_->array = ParseCellRange(element["ref"]);
  // An inline string has its runs in <t>, and a writer may repeat them in <v>.
  if (name == "is") {
    cell_->type = "inlineStr";
    cell_->value.clear();
  }
  is_in_run_ = name == "t" || (name == "v" && cell_->value.empty());
  cell_->has_value |= is_in_run_;
  is_in_run_ |= name == "f";
  return Status::OK();
}

Status SheetParser::Text(std::string_view piece) {
  return is_in_run_ ? AppendCellText(piece, &run_) : Status::OK();
}

Status SheetParser::End(std::string_view name) {
  if (!cell_) return name == "row" && row_ ? EndRow() : Status::OK();
  if (!std::exchange(is_in_run_, false)) return name == "c" ? EndCell() : Status::OK();
  if (name == "f") {
    cell_->is_total = SumsCellsAbove(run_, cell_->column, row_->number);
  } else {
    UnescapeWorkbookText(&run_);
    RETURN_IF_ERROR(AppendCellText(run_, &cell_->value));
  }
  run_.clear();
  return Status::OK();
}

Status SheetParser::StartRow(const XmlElement& element) {
  const std::optional<std::string_view> stated = element.Find("r");
  const uint32_t number = stated ? ParseXmlIndex(*stated).value_or(0) - 1 : next_row_;
  if (row_ || number >= kSheetRows || number < next_row_) {
    return Status::Invalid("the row after row ", next_row_, " of sheet ", QuoteString(sheet_.name),
                           " is out of order, or outside the grid");
  }
  row_ = SheetRow{number};
  row_->cells.reserve(std::min<size_t>(next_column_, 64));
  is_row_placed_ = stated.has_value();
  next_column_ = 0;
  return Status::OK();
}

Status SheetParser::EndRow() {
  std::vector<SheetCell>& cells = row_->cells;
  if (!std::ranges::is_sorted(cells, {}, &SheetCell::column))
    std::ranges::sort(cells, {}, &SheetCell::column);
  if (const auto twice = std::ranges::adjacent_find(cells, {}, &SheetCell::column);
      twice != cells.end())
    return Status::Invalid("it has cell ", CellName(twice->column, row_->number), " twice");
  next_row_ = row_->number + 1;
  if (!cells.empty()) rows_.push_back(std::move(*row_));
  row_.reset();
  row_bytes_ = 0;
  return Status::OK();
}

Status SheetParser::StartCell(const XmlElement& element) {
  if (!row_) return Status::Invalid("it has a cell that is in no row");
  const std::optional<std::string_view> stated = element.Find("r");
  const CellReference place = stated ? ParseCellReference(*stated).value_or(CellReference())
                                     : CellReference{next_column_, std::nullopt};
  if (place.row && !std::exchange(is_row_placed_, true))
    row_->number = std::max(*place.row, row_->number);
  if (place.column.value_or(kSheetColumns) >= kSheetColumns ||
      place.row.value_or(row_->number) != row_->number || row_->cells.size() == kSheetColumns) {
    return Status::Invalid("row ", row_->number + 1, " of sheet ", QuoteString(sheet_.name),
                           " has a cell that is outside it", stated ? ": " + Excerpt(*stated) : "");
  }
  cell_ = RawCell{*place.column, std::string(element["t"])};
  cell_->has_formula =
      cell_->column < array_ends_.size() && row_->number < array_ends_[cell_->column];
  next_column_ = *place.column + 1;
  const uint32_t style = ParseXmlIndex(element["s"]).value_or(0);
  if (style < sheet_.formats.size()) cell_->format = sheet_.formats[style];
  // Without its format, a date would pass for a number.
  return style == 0 || style < sheet_.formats.size() ? Status::OK()
                                                     : BadCell("a style that is not defined");
}

bool SheetParser::IsUncomputed() const {
  if (!cell_->has_formula || uncomputed_ == Uncomputed::kStored) return false;
  // The result may well be the empty text.
  if (cell_->type == "str" || cell_->type == "inlineStr") return !cell_->has_value;
  const bool is_number = cell_->type.empty() || cell_->type == "n";
  return cell_->value.empty() || (sheet_.awaits_calculation && is_number && cell_->value == "0");
}

Status SheetParser::TakeUncomputed() {
  const CellReference last = cell_->array.value_or(CellRange()).last;
  const uint32_t last_column = std::max(last.column.value_or(0), cell_->column);
  if (uncomputed_ == Uncomputed::kError) {
    row_->cells.push_back({.type = CellType::kUncomputed,
                           .is_total = cell_->is_total,
                           .column = cell_->column,
                           .integer = last_column});
  }
  if (!last.row) return Status::OK();
  array_columns_ += last_column - cell_->column;
  if (array_columns_ > kMostUnstoredCells) {
    return Error(ErrorCode::kLimitExceeded, "its array formulas fill more than ",
                 kMostUnstoredCells, " cells")
        .ToStatus();
  }
  array_ends_.resize(kSheetColumns);
  std::fill(&array_ends_[cell_->column], &array_ends_[last_column] + 1, *last.row + 1);
  return Status::OK();
}

Status SheetParser::EndCell() {
  if (IsUncomputed()) {
    RETURN_IF_ERROR(TakeUncomputed());
  } else if (!cell_->value.empty()) {
    ASSIGN_OR_RETURN(SheetCell cell, TypedCell());
    cell.column = cell_->column;
    cell.is_total = cell_->is_total;
    row_bytes_ += sizeof(SheetCell) + cell.text.size();
    row_->cells.push_back(std::move(cell));
  }
  cell_.reset();
  return Status::OK();
}

Result<SheetCell> SheetParser::TypedCell() {
  const std::string_view type = cell_->type, value = Trim(cell_->value);
  if (type == "str" || type == "inlineStr" || type == "e" || value.empty())
    return SheetCell{.text = std::move(cell_->value)};
  if (type.empty() || type == "n") {
    if (auto number = NumberCell(value, cell_->format, sheet_.dates)) return std::move(*number);
  } else if (type == "s") {
    if (const auto index = ParseXmlIndex(value))
      return SheetCell{.type = CellType::kSharedString, .integer = *index};
  } else if (type == "b") {
    const bool is_true = value == "1" || EqualsIgnoreCase(value, "true");
    if (is_true || value == "0" || EqualsIgnoreCase(value, "false"))
      return SheetCell{.type = CellType::kBoolean, .integer = is_true ? 1 : 0};
  } else if (type == "d") {
    return IsoDateCell(value, cell_->format);
  }
  return BadCell(
      Concat(Excerpt(value), ", which is not of its type ", Excerpt(type.empty() ? "n" : type)));
}

Status SheetParser::BadCell(std::string_view problem) const {
  return Status::Invalid("cell ", CellName(cell_->column, row_->number), " of sheet ",
                         QuoteString(sheet_.name), " has ", problem);
}

}  // namespace bowstring
