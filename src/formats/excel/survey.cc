#include "formats/excel/survey.h"

#include <deque>

#include "common/identifier.h"
#include "formats/csv/table_start.h"
#include "formats/csv/totals.h"
#include "formats/file_limits.h"

namespace bowstring {
namespace {

constexpr unsigned BitOf(CellType type) { return 1U << static_cast<unsigned>(type); }

class Surveyor {
 public:
  explicit Surveyor(const SheetStart& start)
      : start_(start), source_(*start.source), end_row_(start.first_row) {
    if (!start.header) return;
    for (const SheetCell& cell : start.header->cells) Reach(cell.column);
  }

  void Add(SheetRow row) {
    constexpr size_t kMostNotes = 40;
    if (row.number < start_.first_row) return;
    std::erase_if(row.cells, std::mem_fn(&SheetCell::IsBlank));
    if (row.cells.empty()) return;
    if (notes_.size() < kMostNotes && IsNote(row) && EndsInTotal()) {
      notes_.push_back(std::move(row));
      return;
    }
    for (SheetRow& note : std::exchange(notes_, {})) AddToTail(std::move(note));
    AddToTail(std::move(row));
  }

  Result<SheetLayout> Finish() {
    if (!tail_.empty()) RETURN_IF_ERROR(CountLastRow());
    const CellRange& range = source_.options.range;
    // Without a header, nothing but the range says how many columns there are.
    if (range.last.column && !start_.header && !columns_.empty()) Reach(*range.last.column);
    if (range.last.row && source_.options.skip_empty_rows == false)
      end_row_ = std::max(end_row_, *range.last.row + 1);
    SheetLayout layout{start_.source, start_.first_row, end_row_};
    if (columns_.empty()) return layout;
    layout.first_column = range.first.column.value_or(first_column_);
    layout.columns.assign(columns_.begin() + layout.first_column, columns_.end());
    for (uint32_t column = layout.first_column; column < columns_.size(); ++column) {
      const SheetCell* const name = start_.header ? start_.header->Find(column) : nullptr;
      layout.names.emplace_back(name != nullptr ? std::string(Trim(name->ToText())) : "");
    }
    NameUnnamedColumns(&layout.names);
    RETURN_IF_ERROR(CheckDensity(layout));
    return layout;
  }

 private:
  bool EndsInTotal() const {
    return !tail_.empty() && (SumAtEnd() || IsLabelOfTotal(Trim(tail_.back().cells[0].text)));
  }

  // The column in which a formula of the last row adds up the others, and not just in every row.
  std::optional<uint32_t> SumAtEnd() const {
    if (tail_.size() < 2) return std::nullopt;
    for (const SheetCell& cell : tail_.back().cells) {
      if (!cell.is_total) continue;
      const SheetCell* const above = tail_[tail_.size() - 2].Find(cell.column);
      if (above == nullptr || !above->is_total) return cell.column;
    }
    return std::nullopt;
  }

  // One text, in a table that has more columns than that.
  bool IsNote(const SheetRow& row) const {
    const SheetCell& first = row.cells[0];
    return columns_.size() > first_column_ + 1 && first.type == CellType::kText &&
           !IsLabelOfTotal(Trim(first.text)) &&
           std::ranges::all_of(std::span(row.cells).subspan(1), &SheetCell::is_repeat);
  }

  // The last row may be one of totals, so each is counted only when the next has come.
  void AddToTail(SheetRow row) {
    constexpr size_t kMostTailBytes = 1 << 20;
    if (!tail_.empty()) Count(tail_.back());
    tail_bytes_ += row.bytes();
    tail_.push_back(std::move(row));
    for (; tail_.size() > 2 && tail_bytes_ > kMostTailBytes; tail_.pop_front()) {
      tail_bytes_ -= tail_.front().bytes();
      is_tail_whole_ = false;
    }
  }

  SurveyedColumn& Reach(uint32_t column) {
    first_column_ = std::min(first_column_, column);
    if (column >= columns_.size()) columns_.resize(column + 1);
    return columns_[column];
  }

  void Count(const SheetRow& row) {
    ++rows_;
    end_row_ = row.number + 1;
    for (const SheetCell& cell : row.cells) {
      ++cells_;
      SurveyedColumn& column = Reach(cell.column);
      if (!source_.IsNullText(cell)) column.types.Add(cell);
      if (cell.type == CellType::kUncomputed) CountUncomputed(cell, row.number);
    }
  }

  void CountUncomputed(const SheetCell& cell, uint32_t row) {
    // The copies in a merged area lie beyond the formula's own columns.
    const int64_t last = std::clamp<int64_t>(
        cell.integer, cell.column, source_.options.range.last.column.value_or(kSheetColumns));
    for (uint32_t filled = cell.column; filled <= last; ++filled) {
      SurveyedColumn& column = Reach(filled);
      column.types.Add(cell);
      column.uncomputed_row = column.uncomputed_row.value_or(row);
    }
  }

  Status CountLastRow() {
    const SheetRow& last = tail_.back();
    const uint32_t first = std::min(first_column_, last.cells.front().column);
    const size_t width = std::max<size_t>(columns_.size(), last.cells.back().column + 1) - first;
    const auto text = [&](size_t row, size_t column) {
      const SheetCell* const found = tail_[row].Find(first + column);
      if (found == nullptr || source_.IsNullText(*found)) return std::string();
      return std::string(Trim(found->ToText()));
    };
    const auto where = [&] { return source_.sheet.Where(last.number); };
    const auto cell = [&](size_t column) {
      return "cell " + CellName(first + column, last.number);
    };
    TableEnd end{tail_.size(), width, is_tail_whole_, text, where, cell};
    if (const std::optional<uint32_t> column = SumAtEnd()) end.summed_column = *column - first;
    ASSIGN_OR_RETURN(const bool is_left_out, SkipsTotal(end, source_.options.skip_total));
    if (is_left_out) return Status::OK();
    Count(last);
    for (const SheetRow& note : notes_) Count(note);
    return Status::OK();
  }

  // One stray cell can span a grid of billions of empty ones.
  Status CheckDensity(const SheetLayout& layout) const {
    const uint64_t rows =
        source_.options.skip_empty_rows == true ? rows_ : layout.end_row - layout.first_row;
    const uint64_t grid = rows * layout.columns.size();
    if (grid <= kMostUnstoredCells || grid / kSparsestSheet <= cells_) return Status::OK();
    return Error(ErrorCode::kLimitExceeded, source_.sheet.Where(), " is nearly all empty cells")
        .Detail("it has ", cells_, " values between ",
                CellName(layout.first_column, layout.first_row), " and ",
                CellName(columns_.size() - 1, layout.end_row - 1))
        .Hint("set range to the cells of the table")
        .ToStatus();
  }

  const SheetStart& start_;
  const SheetSource& source_;
  // By the column's position in the sheet.
  std::vector<SurveyedColumn> columns_;
  uint32_t first_column_ = kSheetColumns;
  uint32_t end_row_;
  // Those that have values.
  uint64_t rows_ = 0;
  uint64_t cells_ = 0;
  // The last rows, to tell whether they end in their totals.
  std::deque<SheetRow> tail_;
  size_t tail_bytes_ = 0;
  bool is_tail_whole_ = true;
  // The rows after the tail, if they may be notes under the totals.
  std::vector<SheetRow> notes_;
};

}  // namespace

void CellTypes::Add(const SheetCell& cell) {
  seen_ |= BitOf(cell.type);
  has_long_integer_ |= cell.type == CellType::kInteger &&
                       static_cast<Int128>(static_cast<double>(cell.integer)) != cell.integer;
}

void CellTypes::Merge(const CellTypes& other) {
  seen_ |= other.seen_;
  has_long_integer_ |= other.has_long_integer_;
}

LogicalType CellTypes::Common() const {
  using enum CellType;
  // Most formulas give numbers. So sum(x) binds, and then reports the formula.
  if (seen_ == BitOf(kUncomputed)) return LogicalType::Double();
  const unsigned seen = seen_ & ~BitOf(kUncomputed);
  const auto has_only = [&](auto... types) {
    return seen != 0 && (seen & ~(BitOf(types) | ...)) == 0;
  };
  if (has_only(kBoolean)) return LogicalType::Boolean();
  if (has_only(kInteger)) return LogicalType::BigInt();
  if (has_only(kInteger, kDouble) && !has_long_integer_) return LogicalType::Double();
  if (has_only(kDate)) return LogicalType::Date();
  if (has_only(kDate, kTimestamp)) return LogicalType::Timestamp();
  if (has_only(kTime)) return LogicalType::Time();
  if (has_only(kTime, kDuration)) return LogicalType::Duration();
  return LogicalType::Varchar();
}

Result<SheetLayout> SurveySheet(const SheetStart& start, const DeclaredColumns& declared,
                                const TaskContext& query) {
  const SheetSource& source = *start.source;
  Surveyor surveyor(start);
  SheetReader reader(source, query);
  for (;;) {
    ASSIGN_OR_RETURN(std::optional<SheetRow> row, reader.Next());
    if (!row) break;
    surveyor.Add(std::move(*row));
  }
  RETURN_IF_ERROR(reader.Finish());
  ASSIGN_OR_RETURN(SheetLayout layout, surveyor.Finish());
  RETURN_IF_ERROR(ApplyNames(source.sheet.file, declared, source.options, start.header.has_value(),
                             &layout.names));
  layout.columns.resize(layout.names.size());
  return layout;
}

}  // namespace bowstring
