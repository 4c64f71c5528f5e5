// JSON files as a table: a row for each record, and a column for each key.
#include "common/collections.h"
#include "common/identifier.h"
#include "formats/json/collector.h"
#include "formats/json/records.h"
#include "formats/json/shape.h"
#include "formats/readers.h"
#include "formats/text/chunk_scan.h"
#include "formats/text/sampling.h"
#include "vector/take.h"

namespace bowstring {
namespace {

struct JsonParts {
  InputFile file;
  JsonLayout layout;
  double rows;
  TextOptions options;
  std::shared_ptr<Lessons> lessons;
  bool ignores_unknown_keys;
};

// Decodes the chunk. With ignore_errors, records are checked whole, so that which rows there are
// does not depend on the query.
Result<std::vector<std::string_view>> RecordsOf(const JsonParts& file, Chunk* chunk,
                                                RecordParser* parser) {
  RETURN_IF_ERROR(chunk->Decode(file.options.encoding.empty()));
  ASSIGN_OR_RETURN(std::vector<std::string_view> records, SplitRecords(*chunk, file.layout));
  std::erase_if(records, [&](std::string_view record) {
    return file.options.ignore_errors && !parser->Parse(*chunk, record, Shape::Validate).ok();
  });
  return records;
}

class JsonScan : public ChunkScan {
 public:
  JsonScan(const JsonParts& file, TypePtr record_type, ChunkStream chunks, std::vector<int> columns,
           const QueryContext& query)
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
      ASSIGN_OR_RETURN(const auto records, RecordsOf(scan_.file_, &chunk, &parser_));
      NullTally nulls(&memory());
      Collector collector(scan_.record_type_, scan_.file_.options.formats, &nulls);
      collector.KeepOnly(scan_.columns_, scan_.file_.ignores_unknown_keys);
      const std::function append = [&](JsonObject object) { collector.AppendFields(object); };
      std::string_view current;
      try {
        for (const std::string_view record : records)
          RETURN_IF_ERROR(parser_.Parse(chunk, current = record, append));
        current = chunk.text;
        values_ = Map(scan_.columns_, [&](int column) { return collector.FinishField(column); });
      } catch (const JsonMisfit& misfit) {
        scan_.file_.lessons->Add(chunk);
        return Explain(misfit, chunk, current, collector.current_field());
      }
      return records.size();
    }

    Status Explain(const JsonMisfit& misfit, const Chunk& chunk, std::string_view within,
                   size_t column) const {
      const size_t found = within.find(misfit.text);
      if (found != std::string_view::npos) within = within.substr(found, misfit.text.size());
      if (!misfit.is_key) {
        const auto& field = scan_.record_type_->fields()[column];
        return WrongGuess(chunk, within, field->name(), field->type());
      }
      return Error(ErrorCode::kWrongGuess, "the key ", Quoted(misfit.text), " is new on ",
                   chunk.Where(within))
          .Detail("the columns were taken from the first records")
          .Hint("set sample_size = -1, or name the columns with columns")
          .ToStatus();
    }

    const JsonScan& scan_;
    RecordParser parser_;
    std::vector<Vector> values_;
  };

  const JsonParts& file_;
  TypePtr record_type_;
  std::vector<int> columns_;
};

class JsonFile : public BaseTable {
 public:
  JsonFile(JsonParts parts, std::shared_ptr<arrow::Schema> schema)
      : parts_(std::move(parts)), schema_(std::move(schema)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override { return parts_.rows; }
  bool has_guessed_types() const override { return true; }

  Result<std::unique_ptr<TableScan>> Scan(std::vector<int> columns,
                                          const QueryContext& query) const override {
    ASSIGN_OR_RETURN(ChunkStream chunks, ChunkStream::Open(parts_.file, parts_.options.encoding,
                                                           JsonCutter(parts_.layout)));
    return std::make_unique<JsonScan>(parts_, arrow::struct_(schema_->fields()), std::move(chunks),
                                      std::move(columns), query);
  }

 private:
  JsonParts parts_;
  std::shared_ptr<arrow::Schema> schema_;
};

// A declared scalar is read as text, which the table then casts.
arrow::FieldVector WithDeclared(arrow::FieldVector fields, const DeclaredColumns& declared) {
  for (auto& field : fields) {
    const TypePtr type = declared.TypeOf(field->name());
    if (type != nullptr && type->num_fields() == 0) field = field->WithType(arrow::utf8());
  }
  for (const auto& wanted : declared.fields) {
    if (declared.is_complete && !HasName(fields, wanted->name()))
      fields.push_back(wanted->WithType(arrow::utf8()));
  }
  return fields;
}

Result<FileGroup> OpenJson(const ReadRequest& request, const TextOptions& options) {
  Shape shape;
  RecordParser parser;
  FileGroup group;
  std::vector<JsonParts> members;
  for (const InputFile& file : request.files) {
    ASSIGN_OR_RETURN(const JsonLayout layout, FindJsonLayout(file, options.encoding));
    JsonParts& parts = members.emplace_back(file, layout, 0.0, options, request.lessons,
                                            request.declared.is_complete);
    const auto observe = [&](Chunk chunk) -> Result<size_t> {
      ASSIGN_OR_RETURN(const auto records, RecordsOf(parts, &chunk, &parser));
      for (const std::string_view record : records) {
        RETURN_IF_ERROR(parser.Parse(chunk, record, [&](JsonObject object) {
          shape.ObserveFields(object, options.formats);
        }));
      }
      return records.size();
    };
    ASSIGN_OR_RETURN(parts.rows, SampleFile(request, file, options, JsonCutter(layout), observe,
                                            [](size_t) { return false; }));
    group.rows += parts.rows;
  }
  group.schema = arrow::schema(WithDeclared(shape.Fields(), request.declared));
  if (group.schema->num_fields() == 0) {
    return Error(ErrorCode::kInvalidFile, QuoteString(request.files[0].name()),
                 " has no record with a key")
        .Hint("set columns to read it all the same")
        .ToStatus();
  }
  group.open = [members = std::move(members), schema = group.schema](size_t file) -> BaseTablePtr {
    return std::make_shared<const JsonFile>(members[file], schema);
  };
  return group;
}

}  // namespace

Reader JsonReader(OptionReader* options) {
  return
      [json = TextOptions(options)](const ReadRequest& request) { return OpenJson(request, json); };
}

}  // namespace bowstring
