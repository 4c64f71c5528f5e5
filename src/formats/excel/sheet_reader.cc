#include "formats/excel/sheet_reader.h"

#include <algorithm>

#include "common/identifier.h"

namespace bowstring {

Result<std::shared_ptr<const SheetSource>> SheetSource::Open(const InputFile& file,
                                                             const ExcelOptions& options) {
  ASSIGN_OR_RETURN(Sheet sheet, FindSheet(file, options.sheet));
  auto source = std::make_shared<SheetSource>(std::move(sheet), options);
  if (options.fill_merged) {
    ASSIGN_OR_RETURN(source->merged, ReadMergedAreas(source->sheet));
  }
  return source;
}

uint32_t SheetSource::first_row() const {
  const int64_t skipped = std::min<int64_t>(options.skip.value_or(0), kSheetRows);
  return options.range.first.row.value_or(0) + static_cast<uint32_t>(skipped);
}

bool SheetSource::IsNullText(const SheetCell& cell) const {
  return !options.null_texts.empty() && cell.type != CellType::kUncomputed &&
         std::ranges::count(options.null_texts, Trim(cell.ToText())) > 0;
}

SheetReader::SheetReader(const SheetSource& source, const TaskContext& query)
    : source_(source),
      query_(query),
      memory_(query.budget(), "scan"),
      parser_(source.sheet, source.options.uncomputed),
      strings_(source.sheet, query),
      merged_(source.merged) {}

Status SheetReader::Open() {
  ASSIGN_OR_RETURN(archive_, ZipArchive::Open(source_.sheet.file));
  ASSIGN_OR_RETURN(const bool exists, archive_->OpenPart(source_.sheet.part));
  if (!exists)
    return Status::Invalid("the part of sheet ", QuoteString(source_.sheet.name), " is missing");
  xml_.emplace(archive_.get(), &parser_);
  return Status::OK();
}

Status SheetReader::Hold(size_t row_bytes) {
  // zlib's window, expat's buffer, and the rows of one block of XML.
  constexpr size_t kFixedBytes = 256 << 10;
  return memory_.GrowTo(kFixedBytes + archive_->buffer_size() + parser_.pending_bytes() +
                        row_bytes);
}

Status SheetReader::LookUpStrings(SheetRow* row) {
  size_t bytes = row->bytes();
  for (SheetCell& cell : row->cells) {
    if (cell.type != CellType::kSharedString) continue;
    cell.type = CellType::kText;
    ASSIGN_OR_RETURN(cell.text, strings_.At(cell.integer));
    RETURN_IF_ERROR(Hold(bytes += cell.text.size()));
  }
  // A sheet shows no difference between an empty text and an empty cell.
  std::erase_if(row->cells, [](const SheetCell& cell) {
    return cell.type == CellType::kText && cell.text.empty();
  });
  return Status::OK();
}

Result<std::optional<SheetRow>> SheetReader::NextFilled() {
  std::deque<SheetRow>& parsed = parser_.rows();
  while (parsed.empty() && !xml_->has_ended()) {
    RETURN_IF_ERROR(xml_->ParseBlock());
    RETURN_IF_ERROR(Hold(0));
  }
  const std::optional<uint32_t> covered = merged_.next_covered_row();
  if (parsed.empty() && !covered) return std::nullopt;
  SheetRow row{covered.value_or(0)};
  if (!parsed.empty() && (!covered || parsed.front().number == *covered)) {
    row = std::move(parsed.front());
    parsed.pop_front();
  }
  RETURN_IF_ERROR(LookUpStrings(&row));
  merged_.Enter(row);
  RETURN_IF_ERROR(Hold(row.bytes() + merged_.covered_bytes()));
  merged_.Fill(&row);
  return row;
}

Result<std::optional<SheetRow>> SheetReader::NextInRange() {
  if (!xml_) RETURN_IF_ERROR(Open());
  const CellRange& range = source_.options.range;
  for (;;) {
    RETURN_IF_ERROR(query_.CheckRunning());
    ASSIGN_OR_RETURN(std::optional<SheetRow> row, NextFilled());
    if (!row || row->number > range.last.row.value_or(kSheetRows)) return std::nullopt;
    std::erase_if(row->cells, [&](const SheetCell& cell) { return !range.HasColumn(cell.column); });
    if (row->number >= source_.first_row() && !row->cells.empty()) return row;
  }
}

Result<std::optional<SheetRow>> SheetReader::Next() {
  return GuardRead(source_.sheet.file.name(), [&] { return NextInRange(); });
}

Status SheetReader::Finish() {
  return GuardRead(source_.sheet.file.name(), [&] {
    if (!xml_->has_ended()) RETURN_IF_ERROR(archive_->SkipRest());
    return strings_.Finish();
  });
}

Status UncomputedFormula(const Sheet& sheet, uint32_t column, uint32_t row) {
  return Error(ErrorCode::kInvalidFile, sheet.Where(column, row),
               " has a formula that has not been computed")
      .Detail("the program that wrote the file stored no result, or a 0 in place of one")
      .Hint(
          "recalculate and save it in a spreadsheet program, or set uncomputed = 'null' or "
          "uncomputed = 'stored'")
      .ToStatus();
}

}  // namespace bowstring
