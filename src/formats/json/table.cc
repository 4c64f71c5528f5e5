// JSON files as a table: a row for each record, and a column for each key.
#include "common/collections.h"
#include "common/identifier.h"
#include "formats/file_limits.h"
#include "formats/json/column_builder.h"
#include "formats/json/records.h"
#include "formats/json/structure.h"
#include "formats/readers.h"
#include "formats/text/chunk_scan.h"
#include "formats/text/inference_sample.h"
#include "formats/text/sampling.h"
#include "vector/take.h"

namespace bowstring {
namespace {

struct JsonFileInfo {
  InputFile file;
  JsonLayout layout;
  double rows;
  TextOptions options;
  std::shared_ptr<InferenceSample> inference_sample;
  bool ignores_unknown_keys;
  // The structure of all files' records, which `origins` point into.
  std::shared_ptr<const JsonStructure> sample{};
  // For each of this file's columns.
  std::vector<JsonColumnBuilder::Origin> origins{};
};

// Decodes the chunk. With ignore_errors, records are checked whole, so that which rows there are
// does not depend on the query.
Result<std::vector<std::string_view>> EntriesOf(const JsonFileInfo& file, Chunk* chunk,
                                                RecordParser* parser) {
  RETURN_IF_ERROR(chunk->CheckUtf8());
  ASSIGN_OR_RETURN(std::vector<std::string_view> entries,
                   SplitEntries(*chunk, file.layout, file.options.ignore_errors));
  if (!file.options.ignore_errors) return entries;
  std::vector<std::string_view> kept;
  for (const std::string_view entry : entries) {
    const size_t before = kept.size();
    for (const std::string_view record : SplitRecords(entry)) {
      // No message is shown, so lines need not be counted from the start of the chunk.
      if (parser->Parse({chunk->file_name, {}, record}, record, JsonStructure::Validate).ok()) {
        kept.push_back(record);
      } else if (!record.starts_with('{') && !record.starts_with('[')) {
        // Other text stands among the values, so they may be parts of a record, or of a sentence.
        kept.resize(before);
        break;
      }
    }
  }
  return kept;
}

class JsonScan : public ChunkScan {
 public:
  JsonScan(const JsonFileInfo& file, LogicalType record_type, ChunkStream chunks,
           std::vector<int> columns, const TaskContext& query)
      : ChunkScan(std::move(chunks), query),
        file_(file),
        record_type_(std::move(record_type)),
        columns_(std::move(columns)) {}

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Reader>(this);
  }

 private:
  class Reader : public Cursor {
   public:
    explicit Reader(JsonScan* scan) : Cursor(scan), scan_(*scan) {}

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      const Vector window = values_[column].Slice(offset(), size());
      return rows ? Take(window, *rows) : window;
    }

   private:
    Result<size_t> Enter(Chunk chunk) override {
      const JsonFileInfo& file = scan_.file_;
      ASSIGN_OR_RETURN(const auto entries, EntriesOf(file, &chunk, &parser_));
      NullCounter nulls(&memory());
      JsonColumnBuilder builder(scan_.record_type_, file.origins, file.options.formats, &nulls);
      builder.KeepOnly(scan_.columns_, file.ignores_unknown_keys);
      size_t records = 0;
      const std::function append = [&](JsonObject object) {
        builder.AppendFields(object);
        ++records;
      };
      std::string_view current;
      try {
        for (const std::string_view entry : entries)
          RETURN_IF_ERROR(parser_.Parse(chunk, current = entry, append));
        current = chunk.text;
        values_ = Map(scan_.columns_, [&](int column) { return builder.FinishField(column); });
      } catch (const JsonTypeMismatch& mismatch) {
        return Explain(mismatch, chunk, current, builder.current_field());
      }
      return records;
    }

    Status Explain(const JsonTypeMismatch& mismatch, const Chunk& chunk, std::string_view within,
                   size_t column) const {
      const size_t found = within.find(mismatch.text);
      if (found != std::string_view::npos) within = within.substr(found, mismatch.text.size());
      const JsonFileInfo& file = scan_.file_;
      if (!mismatch.is_key && file.origins[column].declared) {
        return Error(ErrorCode::kInvalidCast, "column ",
                     Quoted(scan_.record_type_.fields()[column].name), " has ", Excerpt(within),
                     " on ", chunk.Where(within))
            .Detail("it is declared as ", file.origins[column].declared->name())
            .ToStatus();
      }
      if (mismatch.is_key) return file.inference_sample->ReportNewKey(chunk, within, mismatch.text);
      const auto& field = scan_.record_type_.fields()[column];
      return file.inference_sample->ReportWrongType(chunk, within, field.name, field.type);
    }

    const JsonScan& scan_;
    RecordParser parser_;
    std::vector<Vector> values_;
  };

  const JsonFileInfo& file_;
  LogicalType record_type_;
  std::vector<int> columns_;
};

class JsonFile : public Table {
 public:
  JsonFile(JsonFileInfo info, std::shared_ptr<arrow::Schema> schema)
      : info_(std::move(info)), schema_(std::move(schema)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override { return info_.rows; }

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    ASSIGN_OR_RETURN(ChunkStream chunks,
                     ChunkStream::Open(info_.file, info_.options.encoding,
                                       JsonBoundaryFinder(info_.layout), &query));
    return std::make_unique<JsonScan>(info_, LogicalType::Of(arrow::struct_(schema_->fields())),
                                      std::move(chunks), spec.ColumnIndices(), query);
  }

 private:
  JsonFileInfo info_;
  std::shared_ptr<arrow::Schema> schema_;
};

// Declared scalars are read as text, which the table then casts, so no guess comes between.
LogicalType WithTextScalars(const LogicalType& declared) {
  const auto fields = Map(declared.fields(), [](const auto& field) {
    return LogicalType::Field{field.name, WithTextScalars(field.type)};
  });
  if (declared.physical() == PhysicalType::kList) return LogicalType::List(fields[0].type);
  return declared.id() == TypeId::kStruct ? LogicalType::Struct(fields) : LogicalType::Varchar();
}

arrow::FieldVector FieldsOf(const JsonStructure& sample, const DeclaredColumns& declared) {
  arrow::FieldVector fields = sample.Fields();
  for (auto& field : fields) {
    if (const auto type = declared.TypeOf(field->name()))
      field = field->WithType(WithTextScalars(*type).ToArrow());
  }
  for (const auto& wanted : declared.fields) {
    if (declared.is_complete && !HasName(fields, wanted->name()))
      fields.push_back(
          wanted->WithType(WithTextScalars(LogicalType::Of(wanted->type())).ToArrow()));
  }
  return fields;
}

// Sets the estimate of the file's rows.
Result<JsonStructure> Sample(const ReadRequest& request, JsonFileInfo* file) {
  JsonStructure structure;
  RecordParser parser;
  const auto observe = [&](Chunk chunk) -> Result<size_t> {
    ASSIGN_OR_RETURN(const auto entries, EntriesOf(*file, &chunk, &parser));
    size_t records = 0;
    const std::function visit = [&](JsonObject object) {
      structure.ObserveFields(object, file->options.formats);
      ++records;
    };
    for (const std::string_view entry : entries) RETURN_IF_ERROR(parser.Parse(chunk, entry, visit));
    return records;
  };
  ASSIGN_OR_RETURN(file->rows,
                   SampleFile(request, file->file, file->options, JsonBoundaryFinder(file->layout),
                              observe, [](size_t) { return false; }));
  return structure;
}

Result<FileSet> OpenJson(const ReadRequest& request, const TextOptions& options) {
  struct Member {
    JsonFileInfo info;
    // The columns whose keys this file spells in another case than the table.
    std::vector<std::pair<size_t, std::string>> spellings{};
    // The partition keys that are not in its sample. The file has no such columns, so the table
    // fills them in from its folder, and a later record that has one is reported as having a new
    // key.
    std::vector<std::string> lacked_keys{};
  };
  const auto sample = std::make_shared<JsonStructure>();
  FileSet file_set;
  std::vector<Member> members;
  bool has_values = false;
  for (const InputFile& file : request.files) {
    ASSIGN_OR_RETURN(const JsonLayout layout, FindJsonLayout(file, options.encoding));
    Member& member = members.emplace_back(JsonFileInfo{
        file, layout, 0.0, options, request.inference_sample, request.declared.is_complete});
    ASSIGN_OR_RETURN(const JsonStructure own, Sample(request, &member.info));
    const std::vector<size_t> columns = sample->MergeFile(own);
    if (sample->names().size() > kMostFileColumns)
      return CannotRead(file.name(), TooManyFileColumns());
    for (size_t i = 0; i < columns.size(); ++i) {
      if (own.names()[i] != sample->names()[columns[i]])
        member.spellings.emplace_back(columns[i], own.names()[i]);
    }
    for (const std::string& key : request.partition_keys) {
      if (!ContainsIgnoreCase(own.names(), key)) member.lacked_keys.push_back(key);
    }
    file_set.rows += member.info.rows;
    has_values |= layout == JsonLayout::kArray || member.info.rows > 0;
  }
  arrow::FieldVector fields = FieldsOf(*sample, request.declared);
  if (fields.empty() && !has_values) {
    return Error(ErrorCode::kInvalidFile, QuoteString(request.files[0].name()), " has no record")
        .Hint("set columns to read it as a table of no rows")
        .ToStatus();
  }
  // `[]` and `{}` have no key, but a table needs a column.
  if (fields.empty()) fields.push_back(arrow::field("value", arrow::utf8()));
  file_set.schema = arrow::schema(fields);
  std::vector<JsonColumnBuilder::Origin> origins;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<LogicalType> declared = request.declared.TypeOf(fields[i]->name());
    origins.push_back({declared ? nullptr : sample->child(i), declared});
  }
  file_set.open = [members = std::move(members), fields, sample, origins](size_t file) -> TablePtr {
    const Member& member = members[file];
    JsonFileInfo info = member.info;
    info.sample = sample;
    arrow::FieldVector spelt = fields, own;
    for (const auto& [column, key] : member.spellings) spelt[column] = spelt[column]->WithName(key);
    for (size_t i = 0; i < spelt.size(); ++i) {
      if (ContainsIgnoreCase(member.lacked_keys, spelt[i]->name())) continue;
      own.push_back(spelt[i]);
      info.origins.push_back(origins[i]);
    }
    return std::make_shared<const JsonFile>(std::move(info), arrow::schema(std::move(own)));
  };
  return file_set;
}

}  // namespace

FormatReader JsonReader(OptionReader* options) {
  return
      [json = TextOptions(options)](const ReadRequest& request) { return OpenJson(request, json); };
}

}  // namespace bowstring
