#include "tables/partitioned_writer.h"

#include <set>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/iterator.h>
#include <fmt/format.h>

#include "bowstring/sql_schema.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "formats/hive.h"
#include "formats/write/writer_memory.h"
#include "functions/cast.h"
#include "io/staged_output.h"
#include "vector/column_builder.h"
#include "vector/from_arrow.h"
#include "vector/take.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

// In UTC, so that an instant has one folder whatever the zone of its column.
Result<Vector> TextsOf(const arrow::Array& values) {
  ASSIGN_OR_RETURN(const Vector read, ArrowReader().Read(values.data(), 0, values.length()));
  return CastVector(read, LogicalType::Of(values.type()), LogicalType::Varchar(), {});
}

std::optional<std::string_view> TextAt(const Vector& texts, size_t row) {
  return texts.IsNull(row) ? std::nullopt : std::optional(texts.At<StringRef>(row).view());
}

std::shared_ptr<arrow::Schema> Without(const std::vector<int>& keys, const arrow::Schema& schema) {
  arrow::FieldVector fields;
  for (int i = 0; i < schema.num_fields(); ++i) {
    if (std::ranges::count(keys, i) == 0) fields.push_back(schema.field(i));
  }
  return arrow::schema(std::move(fields));
}

// The rows of one round.
class Round {
 public:
  Round(const arrow::Schema& schema, std::vector<int> keys,
        const std::shared_ptr<const arrow::KeyValueMetadata>& metadata)
      : keys_(std::move(keys)), writer_(Without(keys_, schema)->WithMetadata(metadata)) {
    for (int i = 0; i < schema.num_fields(); ++i) {
      if (std::ranges::count(keys_, i) == 0) kept_.push_back(i);
    }
    for (const LogicalType& type : writer_.types()) columns_.emplace_back(type);
  }

  bool is_full() const { return memory_.is_full(); }

  Status Add(const arrow::RecordBatch& batch) {
    ASSIGN_OR_RETURN(const auto texts,
                     TryMap(keys_, [&](int key) { return TextsOf(*batch.column(key)); }));
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      std::string identity;
      for (const Vector& text : texts) {
        const std::optional<std::string_view> value = TextAt(text, row);
        identity.append(value ? std::to_string(value->size()) : "-")
            .append(":")
            .append(value.value_or(""));
      }
      Partition& partition = partitions_[identity];
      for (size_t i = 0; partition.rows.empty() && i < keys_.size(); ++i) {
        ASSIGN_OR_RETURN(const std::string folder,
                         PartitionFolder(batch.column_name(keys_[i]), TextAt(texts[i], row)));
        partition.folder /= folder;
      }
      partition.rows.push_back(size_++);
    }
    for (size_t i = 0; i < kept_.size(); ++i) {
      ASSIGN_OR_RETURN(
          const Vector values,
          ArrowReader(writer_.types()[i]).Read(batch.column_data(kept_[i]), 0, batch.num_rows()));
      columns_[i].Append(values);
    }
    constexpr size_t kBytesPerPartition = 512;
    size_t bytes = (size_ * sizeof(RowIndex)) + (partitions_.size() * kBytesPerPartition);
    for (const ColumnBuilder& column : columns_) bytes += column.bytes();
    return memory_.Hold(bytes);
  }

  Status Write(const Encoder& encode, const Folder& root, const std::string& file_name) const {
    constexpr size_t kRowsAtOnce = 65'536;
    const Batch all{Map(columns_, std::mem_fn(&ColumnBuilder::View)), size_};
    for (const auto& [identity, partition] : partitions_) {
      Selection left = partition.rows;
      const auto next = [&]() -> Result<BatchPtr> {
        const size_t count = std::min(kRowsAtOnce, left.size());
        if (count == 0) return nullptr;
        return writer_.Write(Take(all, std::exchange(left, left.subspan(count)).first(count)));
      };
      ASSIGN_OR_RETURN(const auto rows, arrow::RecordBatchReader::MakeFromIterator(
                                            arrow::MakeFunctionIterator(next), writer_.schema()));
      ASSIGN_OR_RETURN(const Folder folder, root.Below(partition.folder, Folder::IfMissing::kMake));
      RETURN_IF_ERROR(WriteNewFile(folder, file_name, std::bind_front(encode, rows.get())));
    }
    return Status::OK();
  }

 private:
  struct Partition {
    std::filesystem::path folder;
    std::vector<RowIndex> rows;
  };

  std::vector<int> keys_;
  std::vector<int> kept_;
  ArrowWriter writer_;
  std::vector<ColumnBuilder> columns_;
  std::unordered_map<std::string, Partition> partitions_;
  RowIndex size_ = 0;
  WriterMemory memory_{128 << 20};
};

// Whether a folder's name gives the column back.
Status CheckKey(const arrow::Schema& schema, const arrow::Field& key) {
  const PhysicalType physical = LogicalType::Of(key.type()).physical();
  if (physical == PhysicalType::kList || physical == PhysicalType::kStruct ||
      physical == PhysicalType::kOpaque) {
    return Error(ErrorCode::kNotSupported, "column ", Quoted(key.name()), " is ",
                 LogicalType::Of(key.type()).name(), ", which cannot name a partition")
        .Hint("cast it to VARCHAR")
        .ToStatus();
  }
  const auto is_alike = [&](const auto& own) { return EqualsIgnoreCase(own->name(), key.name()); };
  if (!key.name().empty() && std::ranges::count_if(schema.fields(), is_alike) == 1)
    return Status::OK();
  return Error(ErrorCode::kInvalidArgument, "the name ", Quoted(key.name()),
               " cannot be a partition's key")
      .Detail(key.name().empty() ? "it is empty" : "it differs only in case from another column's")
      .Hint("rename the column")
      .ToStatus();
}

Result<std::vector<int>> FindKeys(const arrow::Schema& schema,
                                  const std::vector<std::string>& keys) {
  const SQLSchema names = SQLSchema::FromArrow(schema);
  ASSIGN_OR_RETURN(std::vector<int> found, TryMap(keys, [&](const std::string& key) {
                     return names.Find(QuoteIfNeeded(key));
                   }));
  if (std::set(found.begin(), found.end()).size() < found.size())
    return Error(ErrorCode::kDuplicateColumn, "partition_by has a column twice").ToStatus();
  if (std::ssize(found) == schema.num_fields())
    return Error(ErrorCode::kInvalidArgument, "partition_by leaves no column to write").ToStatus();
  for (const int key : found) RETURN_IF_ERROR(CheckKey(schema, *schema.field(key)));
  return found;
}

}  // namespace

Result<std::vector<std::string>> KeyColumnNames(const arrow::Schema& schema,
                                                const std::vector<std::string>& keys) {
  ASSIGN_OR_RETURN(const std::vector<int> columns, FindKeys(schema, keys));
  return Map(columns, [&](int column) { return schema.field(column)->name(); });
}

Status WritePartitions(arrow::RecordBatchReader* rows, const std::vector<std::string>& keys,
                       const Encoder& encode, const Folder& folder, const std::string& extension) {
  ASSIGN_OR_RETURN(const std::vector<int> columns, FindKeys(*rows->schema(), keys));
  ASSIGN_OR_RETURN(BatchPtr batch, rows->Next());
  // Without rows there are no partitions, so one file keeps the columns.
  if (batch == nullptr)
    return WriteNewFile(folder, "data_00000." + extension, std::bind_front(encode, rows));
  ASSIGN_OR_RETURN(const auto record,
                   RecordKeys(Map(columns, [&](int key) { return rows->schema()->field(key); })));
  for (int number = 0; batch != nullptr; ++number) {
    Round round(*rows->schema(), columns, record);
    do {
      RETURN_IF_ERROR(round.Add(*batch));
      ASSIGN_OR_RETURN(batch, rows->Next());
    } while (batch != nullptr && !round.is_full());
    RETURN_IF_ERROR(round.Write(encode, folder, fmt::format("data_{:05}.{}", number, extension)));
  }
  return Status::OK();
}

}  // namespace bowstring
