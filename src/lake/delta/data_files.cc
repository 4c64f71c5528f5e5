#include "lake/delta/data_files.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/iterator.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/hive.h"
#include "formats/write/encoder.h"
#include "formats/write/writer_memory.h"
#include "io/remote/url.h"
#include "io/staged_output.h"
#include "lake/delta/partition_values.h"
#include "lake/delta/statistics.h"
#include "vector/column_builder.h"
#include "vector/compact.h"
#include "vector/from_arrow.h"
#include "vector/group_table.h"
#include "vector/select.h"
#include "vector/take.h"
#include "vector/to_arrow.h"

namespace bowstring::delta {
namespace {

std::shared_ptr<arrow::Field> StoredField(const LakeField& field, const std::string& name);

arrow::FieldVector StoredFields(const LakeFields& fields) {
  return Map(fields, [](const LakeField& own) { return StoredField(own, PhysicalName(own)); });
}

std::shared_ptr<arrow::Field> StoredField(const LakeField& field, const std::string& name) {
  ArrowType type = field.type.ToArrow();
  if (HasTimeZone(field.type)) type = arrow::timestamp(TimeUnit::MICRO, "UTC");
  if (field.type.id() == TypeId::kStruct) type = arrow::struct_(StoredFields(field.children));
  if (field.type.id() == TypeId::kList)
    type = arrow::list(StoredField(field.children[0], "element"));
  if (field.type.id() == TypeId::kMap) {
    const LakeFields& parts = field.children[0].children;
    type = std::make_shared<arrow::MapType>(StoredField(parts[0], "key"),
                                            StoredField(parts[1], "value"));
  }
  if (!field.id) return arrow::field(name, type, field.is_nullable);
  return arrow::field(name, type, field.is_nullable,
                      arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(*field.id)}));
}

bool ForbidsNulls(const LakeField& field) {
  return !field.is_nullable || std::ranges::any_of(field.children, ForbidsNulls);
}

bool HasForbiddenNull(const Vector& values, const LakeField& field) {
  if (!ForbidsNulls(field)) return false;
  Vector flat = Flatten(values);
  if (HasNull(flat)) {
    if (!field.is_nullable) return true;
    std::vector<RowIndex> valid = AllRows(flat.size());
    std::erase_if(valid, [&](RowIndex row) { return flat.IsNull(row); });
    flat = Take(flat, valid);
  }
  const Vector nested = WithoutUnusedElements(flat);
  for (size_t i = 0; i < field.children.size(); ++i) {
    if (HasForbiddenNull(nested.children()[i], field.children[i])) return true;
  }
  return false;
}

Status CheckNulls(const Batch& rows, const LakeFields& columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!HasForbiddenNull(rows.columns[i], columns[i])) continue;
    const bool is_inner = columns[i].is_nullable || !HasNull(Flatten(rows.columns[i]));
    return Error(ErrorCode::kNotNullViolation, is_inner ? "a part of column " : "column ",
                 Quoted(columns[i].name), " cannot be NULL")
        .ToStatus();
  }
  return Status::OK();
}

// How many fields get statistics: the usual number, or all if the table asks for others.
size_t RecordedFields(const Metadata& metadata) {
  const bool is_usual = metadata.Property("delta.dataSkippingNumIndexedCols").empty() &&
                        metadata.Property("delta.dataSkippingStatsColumns").empty();
  return is_usual ? 32 : SIZE_MAX;
}

// Arrow's writer refuses a NULL in a required field, even where the struct around it is NULL.
std::shared_ptr<arrow::ArrayData> WithoutHiddenNulls(const arrow::ArrayData& values,
                                                     const LakeField& field) {
  std::shared_ptr<arrow::ArrayData> kept = values.Copy();
  if (!field.is_nullable) {
    kept->buffers[0] = nullptr;
    kept->null_count = 0;
  }
  for (size_t i = 0; i < field.children.size(); ++i)
    kept->child_data[i] = WithoutHiddenNulls(*values.child_data[i], field.children[i]);
  return kept;
}

// By the protocol only the log tells a file's partition. Polars takes it from the folder, where it
// does not unescape the column's name.
Result<std::string> FolderName(const LakeField& column, const std::string& value) {
  constexpr size_t kLongestName = 255;
  const std::string& key = PhysicalName(column);
  ASSIGN_OR_RETURN(std::string name,
                   PartitionFolder(key, value.empty() ? std::nullopt : std::optional(value)));
  const auto is_special = [](unsigned char c) {
    return c < ' ' || c == 0x7F || c == '/' || c == '\\' || c == '=';
  };
  if (std::ranges::none_of(key, is_special)) name.replace(0, name.find('='), key);
  if (name.size() <= kLongestName) return name;
  return Error(ErrorCode::kInvalidArgument, "a value of the partition column ", Quoted(column.name),
               " is too long")
      .Detail("its folder's name would have ", name.size(), " bytes, and may have ", kLongestName)
      .ToStatus();
}

class DataWriter {
 public:
  DataWriter(const Location& table, const Definition& definition, std::vector<FileAction>* written)
      : table_(table),
        schema_(definition.schema),
        recorded_fields_(RecordedFields(definition.metadata)),
        written_(*written) {
    for (size_t i = 0; i < schema_.columns.size(); ++i) {
      if (std::ranges::count(schema_.partition_columns, i) > 0) continue;
      stored_.push_back(i);
      stored_columns_.push_back(schema_.columns[i]);
    }
  }

  Status Write(const RowSource& given) {
    const RowSource rows = [&]() -> Result<std::optional<Batch>> {
      for (;;) {
        ASSIGN_OR_RETURN(std::optional<Batch> batch, given());
        if (batch) RETURN_IF_ERROR(CheckNulls(*batch, schema_.columns));
        if (!batch || batch->size > 0) return batch;
      }
    };
    if (schema_.partition_columns.empty()) return WritePartition({}, "", rows);
    for (bool has_more = true; has_more;) {
      ASSIGN_OR_RETURN(has_more, WriteRound(rows));
    }
    return Status::OK();
  }

 private:
  using PartitionValues = std::map<std::string, std::string>;

  // Gathers as many rows as there is memory for, and writes a file for each of their partitions.
  // False at the end of the rows.
  Result<bool> WriteRound(const RowSource& rows) {
    constexpr size_t kBytesPerPartition = 64;
    const auto keys = Map(schema_.partition_columns, [](int i) { return static_cast<size_t>(i); });
    GroupTable partitions(Map(keys, [&](size_t i) { return schema_.columns[i].type; }));
    auto columns =
        Map(stored_columns_, [](const LakeField& own) { return ColumnBuilder(own.type); });
    std::vector<std::vector<RowIndex>> members;
    WriterMemory memory(2 * kTargetFileBytes);
    RowIndex size = 0;
    while (!memory.is_full()) {
      ASSIGN_OR_RETURN(const std::optional<Batch> batch, rows());
      if (!batch) break;
      std::vector<RowIndex> groups(batch->size);
      partitions.FindOrAdd(PickColumns(*batch, keys), groups.data());
      members.resize(partitions.size());
      for (const RowIndex group : groups) members[group].push_back(size++);
      size_t bytes = (size * sizeof(RowIndex)) + (members.size() * kBytesPerPartition);
      for (size_t i = 0; i < columns.size(); ++i) {
        columns[i].Append(batch->columns[stored_[i]]);
        bytes += columns[i].bytes();
      }
      RETURN_IF_ERROR(memory.Hold(bytes + partitions.bytes()));
    }
    const Batch all{Map(columns, std::mem_fn(&ColumnBuilder::View)), size};
    const Batch values = partitions.keys();
    for (size_t group = 0; group < members.size(); ++group)
      RETURN_IF_ERROR(WriteGroup(values, group, all, members[group]));
    return memory.is_full();
  }

  Status WriteGroup(const Batch& keys, size_t group, const Batch& all, Selection left) {
    constexpr size_t kRowsAtOnce = 8192;
    PartitionValues values;
    std::string folder;
    for (size_t i = 0; i < keys.columns.size(); ++i) {
      const LakeField& column = schema_.columns[schema_.partition_columns[i]];
      ASSIGN_OR_RETURN(const std::string text,
                       PartitionText(Value::FromRow(column.type, keys.columns[i], group), column));
      values[PhysicalName(column)] = text;
      ASSIGN_OR_RETURN(const std::string name, FolderName(column, text));
      folder += name + "/";
    }
    return WritePartition(values, folder, [&]() -> Result<std::optional<Batch>> {
      const size_t count = std::min(kRowsAtOnce, left.size());
      if (count == 0) return std::nullopt;
      return Take(all, std::exchange(left, left.subspan(count)).first(count));
    });
  }

  // `rows` has the stored columns only.
  Status WritePartition(const PartitionValues& values, const std::string& folder,
                        const RowSource& rows) {
    ASSIGN_OR_RETURN(std::optional<Batch> next, rows());
    while (next) {
      const std::string name =
          fmt::format("part-{:05}-{}.bowstring.parquet", written_.size(), RandomUuid());
      FileAction& file = written_.emplace_back(PercentEncoded(folder + name, "/="), values);
      const std::string path = PathOfUri(table_.root, file.path);
      RETURN_IF_ERROR(CreateUniqueFile(path, table_.access, [&](arrow::io::OutputStream* out) {
        return Encode(rows, &next, &file, out);
      }));
    }
    return Status::OK();
  }

  // Takes `*next` and more of the rows until the file is full.
  Status Encode(const RowSource& rows, std::optional<Batch>* next, FileAction* file,
                arrow::io::OutputStream* out) const {
    const ArrowWriter writer(arrow::schema(StoredFields(stored_columns_)));
    StatisticsBuilder statistics(stored_columns_, recorded_fields_);
    const auto take = [&]() -> Result<std::shared_ptr<arrow::RecordBatch>> {
      ASSIGN_OR_RETURN(const int64_t size, out->Tell());
      if (!*next || size >= kTargetFileBytes) return nullptr;
      statistics.Add(**next);
      ASSIGN_OR_RETURN(const auto batch, writer.Write(**next));
      ASSIGN_OR_RETURN(*next, rows());
      arrow::ArrayDataVector columns = batch->column_data();
      for (size_t i = 0; i < columns.size(); ++i)
        columns[i] = WithoutHiddenNulls(*columns[i], stored_columns_[i]);
      return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
    };
    ASSIGN_OR_RETURN(const auto batches, arrow::RecordBatchReader::MakeFromIterator(
                                             arrow::MakeFunctionIterator(take), writer.schema()));
    OptionReader defaults({});
    RETURN_IF_ERROR(ParquetEncoder(&defaults)(batches.get(), out));
    file->statistics = statistics.ToJson();
    file->rows = statistics.rows();
    return out->Tell().Value(&file->size);
  }

  const Location& table_;
  const TableSchema& schema_;
  size_t recorded_fields_;
  std::vector<FileAction>& written_;
  // The columns that do not name a partition, and their positions.
  LakeFields stored_columns_;
  std::vector<size_t> stored_;
};

}  // namespace

RowSource RowsOf(arrow::RecordBatchReader* reader) {
  return [reader, columns = std::vector<ArrowReader>(
                      reader->schema()->num_fields())]() mutable -> Result<std::optional<Batch>> {
    ASSIGN_OR_RETURN(const auto next, reader->Next());
    if (next == nullptr) return std::nullopt;
    Batch batch{{}, static_cast<size_t>(next->num_rows())};
    for (int i = 0; i < next->num_columns(); ++i) {
      ASSIGN_OR_RETURN(batch.columns.emplace_back(),
                       columns[i].Read(next->column_data(i), 0, batch.size));
    }
    return batch;
  };
}

Status WriteDataFiles(const Location& table, const Definition& definition, const RowSource& rows,
                      std::vector<FileAction>* written) {
  return DataWriter(table, definition, written).Write(rows);
}

bool IsOurFileName(const std::string& name) {
  static const RE2 ours(R"(part-\d+-[-[:xdigit:]]{36}\.bowstring\.parquet|\.bowstring-\w+\.tmp)");
  return RE2::FullMatch(name, ours);
}

}  // namespace bowstring::delta
