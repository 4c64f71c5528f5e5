#include "formats/excel/sheet_start.h"

#include <set>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/csv/table_start.h"
#include "formats/text/type_inference.h"
#include "runtime/parallel.h"

namespace bowstring {
namespace {

struct SheetSample {
  std::vector<SheetRow> rows;
  // Those that have a value. Leaving the others out keeps a note at the side from making the
  // header look short of names.
  std::set<uint32_t> columns;
};

Result<SheetSample> SampleSheet(const SheetSource& source, const TaskContext& query) {
  constexpr size_t kMostRows = 500, kLeastRows = 3, kMostBytes = 2 << 20;
  SheetSample sample;
  SheetReader reader(source, query);
  for (size_t bytes = 0; sample.rows.size() < kMostRows;) {
    const size_t grid = sample.rows.size() * sample.columns.size() * sizeof(std::string);
    if (sample.rows.size() >= kLeastRows && bytes + grid > kMostBytes) break;
    ASSIGN_OR_RETURN(std::optional<SheetRow> row, reader.Next());
    if (!row) break;
    std::erase_if(row->cells, std::mem_fn(&SheetCell::IsBlank));
    if (row->cells.empty()) continue;
    // A range may start within a merged area.
    row->cells[0].is_repeat = false;
    for (const SheetCell& cell : row->cells) {
      if (!cell.is_repeat) sample.columns.insert(cell.column);
    }
    bytes += row->bytes();
    sample.rows.push_back(std::move(*row));
  }
  return sample;
}

// The row as a spreadsheet would save it as CSV. A number that is stored as text counts as quoted.
SampleRow AsSampleRow(const SheetRow& row, const std::set<uint32_t>& columns) {
  SampleRow sample{row.number};
  for (const uint32_t column : columns) {
    std::string& text = sample.cells.emplace_back();
    const SheetCell* const cell = row.Find(column);
    // A title that is repeated across the table would pass for its header.
    if (cell == nullptr || cell->is_repeat) continue;
    text = cell->type == CellType::kUncomputed ? "?" : std::string(Trim(cell->ToText()));
    // No CSV column is guessed to be a duration, so its text would pass for a word.
    if (cell->type == CellType::kDuration && !LooksLikeValue(text)) text = "00:00:00";
    if (cell->type == CellType::kText)
      sample.has_needless_quotes |= LooksLikeValue(text);
    else
      sample.has_bare_value |= cell->type != CellType::kUncomputed;
  }
  return sample;
}

struct JudgedSheet {
  SheetStart start;
  // The table's first row, to compare with other files'.
  std::string first_row{};
  Status ambiguity{};
};

Result<JudgedSheet> JudgeSheet(std::shared_ptr<const SheetSource> source,
                               const TableOptions& options, const ReadRequest& request) {
  ASSIGN_OR_RETURN(const SheetSample sample, SampleSheet(*source, *request.query));
  JudgedSheet judged{{source, std::nullopt, source->first_row()}};
  if (sample.rows.empty()) return judged;
  const std::vector<SampleRow> rows =
      Map(sample.rows, [&](const SheetRow& row) { return AsSampleRow(row, sample.columns); });
  const RowPlaces places{
      [&](const SampleRow& row) { return source->sheet.Where(row.number); },
      [&](const SampleRow& row) { return static_cast<int64_t>(row.number - source->first_row()); }};
  const TableStart table =
      FindTableStart(rows, options, GivenColumns(options, request.declared), places);
  const SheetRow& first = sample.rows[table.titles];
  judged.ambiguity = table.ambiguity;
  for (const SheetCell& cell : first.cells) judged.first_row += FoldCase(cell.ToText()) + "\n";
  if (table.has_header) {
    judged.start.header = first;
    judged.start.first_row = sample.rows[table.first_data() - 1].number + 1;
  } else if (!source->options.range.first.row) {
    judged.start.first_row = first.number;
  }
  return judged;
}

Status CheckHeaderComputed(const SheetStart& start) {
  if (!start.header) return Status::OK();
  const auto found =
      std::ranges::find(start.header->cells, CellType::kUncomputed, &SheetCell::type);
  if (found == start.header->cells.end()) return Status::OK();
  return UncomputedFormula(start.source->sheet, found->column, start.header->number);
}

}  // namespace

Result<std::vector<SheetStart>> FindSheetStarts(const ReadRequest& request,
                                                const ExcelOptions& options) {
  std::vector<Result<JudgedSheet>> found(request.files.size());
  RETURN_IF_ERROR(ParallelFor(*request.query, found.size(), [&](size_t i) {
    RETURN_IF_ERROR(request.query->CheckRunning());
    found[i] = SheetSource::Open(request.files[i], options).Map([&](auto source) {
      return JudgeSheet(std::move(source), options, request);
    });
    return Status::OK();
  }));
  std::set<std::string> headers;
  for (const Result<JudgedSheet>& judged : found) {
    RETURN_IF_ERROR(judged);
    if (judged->start.header) headers.insert(judged->first_row);
  }
  TableOptions with_header = options;
  with_header.header = true;
  return TryMap(found, [&](const Result<JudgedSheet>& first) -> Result<SheetStart> {
    RETURN_IF_ERROR(first);
    Result<JudgedSheet> judged = JudgedSheet(*first);
    // What is the header in one file is the header in all.
    if (!judged->start.header && headers.contains(judged->first_row))
      judged = JudgeSheet(judged->start.source, with_header, request);
    RETURN_IF_ERROR(judged);
    RETURN_IF_ERROR(judged->ambiguity);
    RETURN_IF_ERROR(CheckHeaderComputed(judged->start));
    return std::move(judged->start);
  });
}

}  // namespace bowstring
