#include "tables/typed_files.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "common/identifier.h"
#include "formats/hive.h"
#include "functions/coercion.h"
#include "io/background_task.h"
#include "runtime/task_context.h"
#include "tables/widening.h"

namespace bowstring {
namespace {

Status NoCommonType(const arrow::Field& own, const InputFile& file, const LogicalType& before) {
  const LogicalType cast =
      CommonType(std::array{Argument{before}, Argument{LogicalType::Of(own.type())}})
          .ValueOr(LogicalType::Varchar());
  return Error(ErrorCode::kTypeMismatch, "column ", Quoted(own.name()), " is ",
               LogicalType::Of(own.type()).name(), " in ", QuoteString(file.name()), " but ",
               before.name(), " in the files before it")
      .Hint(TypesHint(own.name(), cast))
      .ToStatus();
}

// What is needed of each file, whether it is kept open or not.
struct FileSummary {
  std::shared_ptr<arrow::Schema> schema;
  double rows = 0;
  std::optional<size_t> exact_rows;
};

FileSummary SummaryOf(const Table& file) {
  return {file.schema(), file.EstimateRows(), file.CountRows()};
}

class SchemaMerger {
 public:
  explicit SchemaMerger(const DeclaredColumns& declared) : declared_(declared) {}

  Status Add(const InputFile& file, const FileSummary& summary) {
    merged_.rows += summary.rows;
    // Either all files of a format count their rows, or none does.
    if (summary.exact_rows) merged_.row_counts.push_back(*summary.exact_rows);
    for (const auto& key : RecordedKeys(*summary.schema)) {
      const auto is_it = [&](const auto& other) { return other->Equals(key); };
      if (std::ranges::none_of(merged_.recorded_keys, is_it)) merged_.recorded_keys.push_back(key);
    }
    const std::vector<size_t> numbers = columns_.Add(summary.schema->field_names());
    for (size_t i = 0; i < numbers.size(); ++i) {
      const auto& own = summary.schema->fields()[i];
      if (numbers[i] == fields_.size()) fields_.push_back(own->WithNullable(true));
      auto& field = fields_[numbers[i]];
      if (field->type()->Equals(own->type()) || declared_.TypeOf(own->name())) continue;
      const LogicalType before = LogicalType::Of(field->type());
      const auto common = WidenedType(before, LogicalType::Of(own->type()));
      if (!common) return NoCommonType(*own, file, before);
      field = field->WithType(common->ToArrow());
    }
    return Status::OK();
  }

  // All but `open`.
  FileSet Finish() {
    merged_.schema = arrow::schema(std::move(fields_));
    return std::move(merged_);
  }

 private:
  const DeclaredColumns& declared_;
  UnionByName columns_;
  arrow::FieldVector fields_;
  FileSet merged_;
};

// A single file keeps its schema as it is, with its metadata and its columns that are never NULL.
FileSet OneFile(const TablePtr& only) {
  FileSet file_set{only->schema(), only->EstimateRows(),
                   [only](size_t) -> TablePtr { return only; }, RecordedKeys(*only->schema())};
  if (const std::optional<size_t> rows = only->CountRows()) file_set.row_counts = {*rows};
  return file_set;
}

// `kept` has the files that are open already, and null for the others.
std::function<Result<TablePtr>(size_t)> OpenUnlessKept(std::vector<InputFile> files,
                                                       std::vector<TablePtr> kept,
                                                       TypedFileOpener open) {
  return [files = std::move(files), kept = std::move(kept), open](size_t i) -> Result<TablePtr> {
    if (kept[i] != nullptr) return kept[i];
    ASSIGN_OR_RETURN(TypedFile file, open(files[i]));
    return std::move(file.table);
  };
}

}  // namespace

// The files are opened a batch at a time and merged in order, so that the schemas in hand are few,
// and neither the result nor the error depends on which thread was first.
Result<FileSet> OpenTypedFiles(const ReadRequest& request, TypedFileOpener open) {
  constexpr size_t kFilesPerThread = 16;
  constexpr size_t kMostKeptBytes = 256 << 20;
  const std::vector<InputFile>& files = request.files;
  if (files.size() == 1) {
    ASSIGN_OR_RETURN(const TypedFile only, open(files[0]));
    return OneFile(only.table);
  }
  const TaskContext& query = *request.query;
  const bool is_remote = files[0].is_remote();
  const size_t batch = kFilesPerThread * (is_remote ? BackgroundTask::kThreads : query.threads());
  const size_t most_kept = std::min<size_t>(query.budget()->limit() / 16, kMostKeptBytes);
  std::vector<TablePtr> kept(files.size());
  std::atomic<size_t> opened_bytes = 0;
  const auto summarize = [&](size_t i) -> Result<FileSummary> {
    ASSIGN_OR_RETURN(const TypedFile file, open(files[i]));
    if ((opened_bytes += file.bytes) <= most_kept) kept[i] = file.table;
    return SummaryOf(*file.table);
  };
  SchemaMerger merger(request.declared);
  for (size_t first = 0; first < files.size(); first += batch) {
    std::vector<Result<FileSummary>> summaries(std::min(batch, files.size() - first));
    RETURN_IF_ERROR(ForEachFile(query, is_remote, summaries.size(), [&](size_t i) {
      RETURN_IF_ERROR(query.CheckRunning());
      summaries[i] = summarize(first + i);
      // A server that has failed would keep each of the other files waiting too.
      return is_remote ? summaries[i].status() : Status::OK();
    }));
    for (size_t i = 0; i < summaries.size(); ++i) {
      RETURN_IF_ERROR(summaries[i]);
      RETURN_IF_ERROR(merger.Add(files[first + i], *summaries[i]));
    }
  }
  FileSet file_set = merger.Finish();
  file_set.open = OpenUnlessKept(files, std::move(kept), open);
  return file_set;
}

FileSet WithKnownSchema(std::vector<InputFile> files, std::shared_ptr<arrow::Schema> schema,
                        TypedFileOpener open) {
  std::vector<TablePtr> none(files.size());
  return {std::move(schema), 0, OpenUnlessKept(std::move(files), std::move(none), open)};
}

}  // namespace bowstring
