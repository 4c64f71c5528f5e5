// A sheet is one deflated stream, so the threads take turns to parse a batch of rows. Each then
// converts its own batch, and runs the rest of the pipeline on it.
#include "formats/excel/sheet_scan.h"

#include <mutex>

#include "common/identifier.h"
#include "formats/csv/columns.h"
#include "formats/text/declared.h"
#include "functions/cast.h"
#include "runtime/batch_bytes.h"

namespace bowstring {
namespace {

// Null for NULL.
using CellPointers = std::vector<const SheetCell*>;

template <typename T>
Vector CellValues(const CellPointers& cells, const LogicalType& type, auto value_of) {
  Vector values = Vector::Allocate(type.physical(), cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] == nullptr)
      values.SetNull(i);
    else
      values.mutable_values<T>()[i] = static_cast<T>(value_of(*cells[i]));
  }
  return values;
}

Vector CellTexts(const CellPointers& cells, auto text_of) {
  StringHeap heap;
  Vector texts = CellValues<StringRef>(cells, LogicalType::Varchar(), [&](const SheetCell& cell) {
    return heap.Add(std::string_view(text_of(cell)));
  });
  texts.KeepAlive(heap.owner());
  return texts;
}

// `type` is one that CellTypes::Common gives.
Vector ConvertCells(const CellPointers& cells, const LogicalType& type) {
  const auto integer = std::mem_fn(&SheetCell::integer);
  switch (type.id()) {
    case TypeId::kVarchar:
      return CellTexts(cells, std::mem_fn(&SheetCell::ToText));
    case TypeId::kBoolean:
      return CellValues<bool>(cells, type, integer);
    case TypeId::kDouble:
      return CellValues<double>(cells, type, [](const SheetCell& cell) {
        return cell.type == CellType::kDouble ? cell.real : static_cast<double>(cell.integer);
      });
    case TypeId::kDate:
      return CellValues<int32_t>(
          cells, type, [](const SheetCell& cell) { return cell.integer / kMicrosPerDay; });
    default:
      return CellValues<int64_t>(cells, type, integer);
  }
}

// A text that CAST takes. One that people have typed is read as in a CSV file.
std::string CastableCell(const SheetCell& cell, const SheetColumn& column,
                         const ExcelOptions& options) {
  if (cell.type != CellType::kText || IsTextOrBlob(column.type)) return cell.ToText();
  const ValueParser convention{.is_alternate =
                                   IsNumeric(column.type) ? options.decimal_comma : std::nullopt};
  Result<std::string> text =
      StandardizedText(Trim(cell.text), {column.name, convention, column.type}, options.formats);
  if (!text.ok()) throw Failure(text.status());
  return text.MoveValueUnsafe();
}

class SheetScan : public TableScan {
 public:
  SheetScan(std::shared_ptr<const SheetLayout> layout, std::vector<SheetColumn> columns,
            const TaskContext& query)
      : layout_(std::move(layout)),
        source_(*layout_->source),
        columns_(std::move(columns)),
        query_(query),
        reader_(source_, query),
        next_row_(layout_->first_row) {}

  size_t morsel_count() const override { return SIZE_MAX; }
  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Cursor>(this);
  }

 private:
  class Cursor : public ScanCursor {
   public:
    explicit Cursor(SheetScan* scan) : scan_(scan), memory_(scan->query_.budget(), "scan") {}

    Result<std::optional<size_t>> NextMorsel() override {
      rows_.clear();
      const std::scoped_lock lock(scan_->mutex_);
      RETURN_IF_ERROR(scan_->status_);
      scan_->status_ = Guarded([&] { return scan_->Fetch(&rows_, &memory_); });
      RETURN_IF_ERROR(scan_->status_);
      unread_ = rows_.size();
      return rows_.empty() ? std::nullopt : std::optional(scan_->morsels_++);
    }

    Result<size_t> NextBatch(size_t /*batches*/) override { return std::exchange(unread_, 0); }

    Result<Vector> Read(size_t wanted, std::optional<Selection> selection) override {
      std::vector<const SheetRow*> rows(selection ? selection->size() : rows_.size());
      for (size_t i = 0; i < rows.size(); ++i) rows[i] = &rows_[selection ? (*selection)[i] : i];
      return Guarded([&] { return scan_->Convert(scan_->columns_[wanted], rows); });
    }

   private:
    SheetScan* scan_;
    MemoryReservation memory_;
    std::vector<SheetRow> rows_;
    size_t unread_ = 0;
  };

  // The next row of the table, which is empty where the sheet leaves one out.
  Result<SheetRow> NextRow() {
    while (!has_ended_ && (!ahead_ || ahead_->number < next_row_)) {
      ASSIGN_OR_RETURN(ahead_, reader_.Next());
      has_ended_ = !ahead_;
    }
    const uint32_t number = next_row_++;
    if (!ahead_ || ahead_->number != number) return SheetRow{number};
    return *std::exchange(ahead_, std::nullopt);
  }

  Status Fetch(std::vector<SheetRow>* rows, MemoryReservation* memory) {
    const size_t most_bytes = BytesPerBatch(query_);
    size_t bytes = 0;
    while (next_row_ < layout_->end_row && rows->size() < query_.batch_size() &&
           bytes < most_bytes) {
      ASSIGN_OR_RETURN(SheetRow row, NextRow());
      if (source_.options.skip_empty_rows == true && row.IsBlank()) continue;
      bytes += row.bytes() + (columns_.size() * sizeof(StringRef));
      rows->push_back(std::move(row));
    }
    return memory->GrowTo(bytes);
  }

  Result<Vector> Convert(const SheetColumn& column, std::span<const SheetRow* const> rows) const {
    if (!column.position) return Vector::Nulls(column.type, rows.size());
    const bool keeps_spaces = IsTextOrBlob(column.type);
    CellPointers cells(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const SheetCell* const cell = rows[i]->Find(layout_->first_column + *column.position);
      if (cell != nullptr && (keeps_spaces || !cell->IsBlank()) && !source_.IsNullText(*cell))
        cells[i] = cell;
    }
    if (!column.is_declared) return ConvertCells(cells, column.type);
    ASSIGN_OR_RETURN(Vector values, CastCells(cells, column));
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i] == nullptr || !values.IsNull(i)) continue;
      return Error(ErrorCode::kInvalidCast, "column ", Quoted(column.name), " has ",
                   Excerpt(cells[i]->ToText()), " in ",
                   source_.sheet.Where(cells[i]->column, rows[i]->number))
          .Detail("it is declared as ", column.type.name())
          .Hint("set nullstr if that means NULL")
          .ToStatus();
    }
    return values;
  }

  // A value that does not convert becomes NULL.
  Result<Vector> CastCells(const CellPointers& cells, const SheetColumn& column) const {
    Vector texts = CellTexts(
        cells, [&](const SheetCell& cell) { return CastableCell(cell, column, source_.options); });
    if (column.type == LogicalType::Varchar()) return texts;
    ASSIGN_OR_RETURN(const FunctionPtr cast,
                     BindCast(LogicalType::Varchar(), column.type, CastMode::kTry,
                              {query_.options().time_zone}));
    return cast->scalar->Evaluate({&texts, 1}, texts.size());
  }

  std::shared_ptr<const SheetLayout> layout_;
  const SheetSource& source_;
  std::vector<SheetColumn> columns_;
  const TaskContext& query_;

  std::mutex mutex_;
  Status status_;
  SheetReader reader_;
  // A row that has been parsed before its turn.
  std::optional<SheetRow> ahead_;
  bool has_ended_ = false;
  uint32_t next_row_;
  size_t morsels_ = 0;
};

}  // namespace

Result<std::unique_ptr<TableScan>> ScanSheet(std::shared_ptr<const SheetLayout> layout,
                                             std::vector<SheetColumn> columns,
                                             const TaskContext& query) {
  for (const SheetColumn& column : columns) {
    if (!column.position) continue;
    if (const std::optional<uint32_t> row = layout->columns[*column.position].uncomputed_row)
      return UncomputedFormula(layout->source->sheet, layout->first_column + *column.position,
                               *row);
  }
  return std::make_unique<SheetScan>(std::move(layout), std::move(columns), query);
}

}  // namespace bowstring
