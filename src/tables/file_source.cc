#include "tables/file_source.h"

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/file_limits.h"
#include "formats/readers.h"
#include "formats/text/inference_sample.h"
#include "runtime/cancellation.h"
#include "tables/file_snapshot.h"
#include "tables/format_choice.h"
#include "tables/pandas_periods.h"
#include "tables/sampled_files.h"
#include "tables/typed_files.h"

namespace bowstring {
namespace {

using enum FileFormat;

// The table of the files, which also tells where it came from.
class OpenedTable : public Table {
 public:
  OpenedTable(TablePtr table, bool has_guessed_types, std::optional<OpenedFiles> files)
      : table_(std::move(table)), has_guessed_types_(has_guessed_types), files_(std::move(files)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return table_->schema(); }
  bool reads_fields() const override { return table_->reads_fields(); }
  std::optional<size_t> CountRows() const override { return table_->CountRows(); }
  double EstimateRows() const override { return table_->EstimateRows(); }
  ColumnStatistics Statistics(int column) const override { return table_->Statistics(column); }
  std::optional<Batch> Sample(std::span<const int> columns, size_t rows) const override {
    return table_->Sample(columns, rows);
  }
  Result<std::optional<Value>> ExactStatistic(Statistic statistic, int column,
                                              const TaskContext& query) const override {
    return table_->ExactStatistic(statistic, column, query);
  }
  bool has_guessed_types() const override { return has_guessed_types_; }
  const OpenedFiles* files() const override { return files_ ? &*files_ : nullptr; }

 private:
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    return table_->Scan(spec, query);
  }

  TablePtr table_;
  bool has_guessed_types_;
  std::optional<OpenedFiles> files_;
};

// A single file that needs no cast and no added column is scanned directly.
Result<TablePtr> MakeFileTable(FileTable::Definition definition) {
  const arrow::Schema& found = *definition.file_set.schema;
  const auto holds_periods = [](const auto& field) { return HoldsPeriods(*field); };
  if (definition.file_names.size() == 1 && definition.constant.empty() &&
      std::ranges::none_of(found.fields(), holds_periods) &&
      arrow::Schema(definition.stored).Equals(found)) {
    ASSIGN_OR_RETURN(TablePtr only, definition.file_set.open(0));
    if (only->schema()->num_fields() == found.num_fields()) return only;
  }
  return std::make_shared<const FileTable>(std::move(definition));
}

Status TakeDeclared(OptionReader* options, const FileSource::TypeParser& parse_type,
                    DeclaredColumns* declared) {
  for (const std::string_view name : {"columns", "types dtypes column_types"}) {
    const std::optional<FileOption> given = options->Take(name);
    if (!given) continue;
    if (given->names.empty()) options->Reject("such as {'zip': 'VARCHAR'}");
    if (!declared->fields.empty()) options->Reject("the only way in which types are given");
    declared->is_complete = name == "columns";
    for (size_t i = 0; i < given->names.size(); ++i) {
      ASSIGN_OR_RETURN(const LogicalType type, parse_type(given->values[i]));
      declared->fields.push_back(arrow::field(given->names[i], type.ToArrow()));
    }
  }
  return Status::OK();
}

Result<arrow::FieldVector> StoredColumns(const arrow::Schema& found,
                                         const DeclaredColumns& declared) {
  for (const auto& field : declared.fields) {
    if (HasName(found.fields(), field->name())) continue;
    return Error(ErrorCode::kUnknownColumn, "a type is given for ", Quoted(field->name()),
                 ", which is not among the files' columns")
        .Detail("they are ", JoinTexts(found.field_names()))
        .ToStatus();
  }
  if (declared.is_complete) return arrow::FieldVector(declared.fields);
  return Map(found.fields(), [&](const auto& field) {
    const auto type = declared.TypeOf(field->name());
    return type ? field->WithType(type->ToArrow()) : field;
  });
}

}  // namespace

Result<std::shared_ptr<FileSource>> FileSource::Make(const std::vector<std::string>& paths,
                                                     std::optional<FileFormat> format,
                                                     const FileOptions& options,
                                                     const FileAccess& access,
                                                     const TypeParser& parse_type,
                                                     DeclaredColumns declared) {
  if (paths.empty()) return Error(ErrorCode::kInvalidArgument, "no path is given").ToStatus();
  auto source = std::make_shared<FileSource>();
  source->given_format_ = format;
  source->options_ = options;
  OptionReader reader(options);
  source->format_ = format ? format : reader.Format();
  ASSIGN_OR_RETURN(source->patterns_, TryMap(paths, [&](const std::string& path) {
                     return PathPattern::Make(path, access);
                   }));
  ASSIGN_OR_RETURN(const std::vector<ListedFile> files, source->List());
  if (const TaskContext* query = CurrentQuery::Get(); query != nullptr && files[0].file.is_remote())
    source->first_listing_ = {query->id(), files};
  if (!source->format_) {
    source->is_format_detected_ = true;
    ASSIGN_OR_RETURN(const std::optional<FileFormat> named, FormatOfNames(files));
    ASSIGN_OR_RETURN(source->format_, FormatOfContent(files[0].file, named));
  }
  source->read_ = ReaderOf(*source->format_, &reader);
  source->declared_ = std::move(declared);
  RETURN_IF_ERROR(TakeDeclared(&reader, parse_type, &source->declared_));
  source->TakeTableOptions(&reader);
  RETURN_IF_ERROR(reader.Finish(Concat("reading ", FamilyName(*source->format_))));
  return source;
}

std::shared_ptr<FileSource> FileSource::OfLake(PathPattern path, TableFormat format,
                                               FileOptions options, LakeOpener open) {
  auto source = std::make_shared<FileSource>();
  source->patterns_ = {std::move(path)};
  source->table_format_ = format;
  source->options_ = std::move(options);
  source->open_lake_ = std::move(open);
  return source;
}

void FileSource::TakeTableOptions(OptionReader* reader) {
  has_partitions_ = reader->Flag("hive_partitioning").value_or(true);
  has_file_name_ = reader->Flag("filename").value_or(false);
  const std::optional<bool> unites = reader->Flag("union_by_name");
  if (unites == false) reader->Reject("true");
  may_sample_files_ = !unites;
}

Result<std::vector<ListedFile>> FileSource::List() const {
  std::vector<ListedFile> files;
  for (const PathPattern& pattern : patterns_) {
    ASSIGN_OR_RETURN(const auto more, pattern.List(is_format_detected_ ? std::nullopt : format_));
    Extend(&files, more);
  }
  if (is_format_detected_) RETURN_IF_ERROR(FormatOfNames(files));
  return files;
}

Result<std::vector<ListedFile>> FileSource::ListFor(const TaskContext& query) {
  if (const std::scoped_lock lock(mutex_); first_listing_) {
    Listing first = *std::exchange(first_listing_, std::nullopt);
    if (first.query_id == query.id()) return std::move(first.files);
  }
  return List();
}

Result<FileSet> FileSource::ReadFiles(const ReadRequest& request) {
  const auto read_all = [&](const ReadRequest& own) {
    if (IsText(*format_)) FetchStarts(own.files);
    return read_(own);
  };
  if (!may_sample_files_ || !IsWorthSampling(request)) return read_all(request);
  std::unique_lock lock(mutex_);
  // A new InferenceSample means that some file has changed.
  std::optional<FileSet> sample = sample_for_ == request.inference_sample ? sample_ : std::nullopt;
  lock.unlock();
  if (!sample) {
    Result<FileSet> found = read_all(SampleOf(request));
    // Two files may be empty where others are not.
    if (Diagnostic::From(found.status()).code == ErrorCode::kInvalidFile) return read_all(request);
    ASSIGN_OR_RETURN(sample, std::move(found));
    lock.lock();
    sample_for_ = request.inference_sample;
    sample_ = sample;
    lock.unlock();
  }
  std::optional<FileSet> all = ExtendSample(*sample, request, read_, IsText(*format_));
  return all ? std::move(*all) : read_all(request);
}

std::shared_ptr<InferenceSample> FileSource::InferenceSampleOf(
    const std::vector<InputFile>& files) {
  const std::string version = JoinTexts(Map(files, std::mem_fn(&InputFile::Version)));
  const std::scoped_lock lock(mutex_);
  if (std::exchange(sampled_version_, version) != version)
    inference_sample_ = std::make_shared<InferenceSample>();
  return inference_sample_;
}

Result<TablePtr> FileSource::Open(const TaskContext& query) {
  const CurrentQuery current(&query);
  if (open_lake_) return open_lake_(query);
  ASSIGN_OR_RETURN(const std::vector<ListedFile> listed, ListFor(query));
  ReadRequest request{Map(listed, std::mem_fn(&ListedFile::file)), declared_, {}, &query};
  request.inference_sample = InferenceSampleOf(request.files);
  const std::string& time_zone = query.options().time_zone;
  FileSnapshot snapshot{{},       *format_, options_, declared_, request.inference_sample->All(),
                        time_zone};
  ASSIGN_OR_RETURN(FileTable::Definition definition, Assemble(listed, request, time_zone));
  snapshot.stored = definition.stored;
  for (size_t key = 0; key < definition.constant.size() - (has_file_name_ ? 1 : 0); ++key)
    snapshot.declared.fields.push_back(definition.constant[key].field);
  snapshot.files = Map(listed, [](const ListedFile& own) {
    return FileSnapshot::File{own.file.name(), own.file.path(), own.file.Version(), own.folders};
  });
  std::optional<OpenedFiles> files;
  // No other process can open a pipe.
  if (std::ranges::none_of(patterns_, &PathPattern::is_pipe))
    files = OpenedFiles{std::move(snapshot), request.inference_sample};
  ASSIGN_OR_RETURN(TablePtr table, MakeFileTable(std::move(definition)));
  const std::scoped_lock lock(mutex_);
  const bool is_guessed = IsText(*format_) || sample_for_ == request.inference_sample;
  return std::make_shared<const OpenedTable>(std::move(table), is_guessed, std::move(files));
}

Result<FileTable::Definition> FileSource::Reopen(const FileSnapshot& snapshot,
                                                 const std::vector<ListedFile>& listed,
                                                 std::shared_ptr<InferenceSample> inference_sample,
                                                 const TaskContext& query) {
  FileSource source;
  OptionReader reader(snapshot.options);
  source.format_ = snapshot.format;
  source.declared_ = snapshot.declared;
  source.TakeTableOptions(&reader);
  // Files that state their types need not all be opened again to find the table's.
  const FormatReader known = [&](const ReadRequest& request) {
    return WithKnownSchema(request.files, arrow::schema(snapshot.stored),
                           OpenerOf(snapshot.format));
  };
  source.read_ = IsText(snapshot.format) ? ReaderOf(snapshot.format, &reader) : known;
  if (snapshot.format == kXlsx) source.read_ = ExcelReader(&reader, arrow::schema(snapshot.stored));
  return source.Assemble(listed,
                         {Map(listed, std::mem_fn(&ListedFile::file)), snapshot.declared,
                          std::move(inference_sample), &query},
                         snapshot.time_zone);
}

// Makes the table's columns: those that the format finds, with any declared types, then the
// partition keys and the file's name.
Result<FileTable::Definition> FileSource::Assemble(const std::vector<ListedFile>& listed,
                                                   ReadRequest request,
                                                   const std::string& time_zone) {
  FileTable::Definition definition{.file_names = Map(request.files, std::mem_fn(&InputFile::name)),
                                   .declared = declared_};
  const auto keys = has_partitions_ ? PartitionKeys(listed) : std::vector<PartitionKey>();
  request.partition_keys = Map(keys, std::mem_fn(&PartitionKey::name));
  const auto is_key = [&](const auto& field) {
    return ContainsIgnoreCase(request.partition_keys, field->name());
  };
  // Where all columns are declared, the keys among them are not the files'.
  if (declared_.is_complete) std::erase_if(request.declared.fields, is_key);
  ASSIGN_OR_RETURN(definition.file_set, ReadFiles(request));
  definition.sizes = Map(request.files, std::mem_fn(&InputFile::size));
  const arrow::Schema& found = *definition.file_set.schema;
  if (const Status fits = CheckFileSchema(found); !fits.ok())
    return CannotRead(patterns_[0].Path(), fits);
  std::erase_if(request.declared.fields, [&](const auto& field) {
    return is_key(field) && !HasName(found.fields(), field->name());
  });
  ASSIGN_OR_RETURN(definition.stored, StoredColumns(found, request.declared));
  for (const PartitionKey& key : keys) {
    ASSIGN_OR_RETURN(
        FileColumn column,
        PartitionColumn(key, declared_, definition.file_set.recorded_keys, {time_zone}));
    (HasName(definition.stored, key.name) ? definition.fallback : definition.constant)
        .push_back(std::move(column));
  }
  if (has_file_name_) {
    definition.constant.push_back(
        {arrow::field("filename", arrow::utf8()), Map(definition.file_names, Value::String)});
  }
  return definition;
}

}  // namespace bowstring
