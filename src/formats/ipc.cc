// Arrow IPC as a table, with a morsel for each batch. A file's batches are read by all threads at
// once, and a stream's in turn.
#include <mutex>

#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/key_value_metadata.h>

#include "formats/file_limits.h"
#include "formats/readers.h"
#include "io/file_format.h"
#include "io/file_pool.h"
#include "runtime/cancellation.h"
#include "types/arrow_import.h"
#include "vector/from_arrow.h"

namespace bowstring {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

arrow::ipc::IpcReadOptions ReadOptions() {
  // It counts the innermost values as a level too.
  return {
      .max_recursion_depth = kDeepestFileType + 1, .memory_pool = FilePool(), .use_threads = false};
}

size_t SchemaBytes(const arrow::FieldVector& fields, const arrow::KeyValueMetadata* metadata) {
  constexpr size_t kBytesPerField = 512;
  size_t bytes = kBytesPerField;
  for (int64_t i = 0; metadata != nullptr && i < metadata->size(); ++i)
    bytes += metadata->key(i).size() + metadata->value(i).size();
  for (const auto& field : fields)
    bytes += field->name().size() + SchemaBytes(field->type()->fields(), field->metadata().get());
  return bytes;
}

// `next` is asked for batches only if their dictionaries are needed.
Result<std::shared_ptr<arrow::Schema>> ImportedSchema(
    const std::shared_ptr<arrow::Schema>& given, const std::function<Result<BatchPtr>()>& next) {
  if (given->num_fields() == 0) return Status::Invalid("it has no columns");
  RETURN_IF_ERROR(CheckFileSchema(*given));
  SchemaImporter importer(given);
  for (const int column : importer.unlabelled()) RETURN_IF_ERROR(importer.ObserveNoRows(column));
  while (!importer.unlabelled().empty()) {
    CheckCancelled();
    ASSIGN_OR_RETURN(const BatchPtr batch, next());
    if (batch == nullptr) break;
    RETURN_IF_ERROR(batch->ValidateFull());
    importer.Observe(*batch);
  }
  return importer.Finish();
}

class IpcScan : public TableScan {
 public:
  // `seekable` is null for a stream.
  IpcScan(const InputFile& file, std::shared_ptr<arrow::io::RandomAccessFile> seekable,
          const arrow::Schema& schema, std::vector<int> columns, const TaskContext& query)
      : file_(file),
        seekable_(std::move(seekable)),
        columns_(std::move(columns)),
        readers_(ReadersOf(schema, columns_)),
        query_(query) {
    // They are read in the file's order, and to name none would be to ask for all.
    std::vector<int>& included = options_.included_fields = columns_;
    std::ranges::sort(included);
    included.erase(std::ranges::unique(included).begin(), included.end());
    for (int& column : columns_)
      column = static_cast<int>(std::ranges::lower_bound(included, column) - included.begin());
    if (included.empty()) included = {0};
  }

  size_t morsel_count() const override { return SIZE_MAX; }
  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Reader>(this);
  }

 private:
  class Reader : public ScanCursor {
   public:
    explicit Reader(IpcScan* scan) : scan_(*scan), readers_(scan->readers_) {}

    Result<std::optional<size_t>> NextMorsel() override {
      batch_ = nullptr;
      offset_ = size_ = 0;
      return GuardRead(scan_.file_.name(),
                       [&] { return scan_.seekable_ ? Claim() : ReadInTurn(); });
    }

    Result<size_t> NextBatch(size_t /*batches*/) override {
      if (offset_ + size_ == 0)
        RETURN_IF_ERROR(GuardRead(scan_.file_.name(), [&] { return Load(); }));
      offset_ += size_;
      return size_ = std::min<size_t>(scan_.query_.batch_size(), batch_->num_rows() - offset_);
    }

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      return readers_[column].Read(batch_->column_data(scan_.columns_[column]), offset_, size_,
                                   rows);
    }

   private:
    Result<std::optional<size_t>> Claim() {
      if (own_ == nullptr) {
        ASSIGN_OR_RETURN(own_,
                         arrow::ipc::RecordBatchFileReader::Open(scan_.seekable_, scan_.options_));
      }
      const std::scoped_lock lock(scan_.mutex_);
      if (std::cmp_equal(scan_.next_, own_->num_record_batches())) return std::nullopt;
      return number_ = scan_.next_++;
    }

    Result<std::optional<size_t>> ReadInTurn() {
      const std::scoped_lock lock(scan_.mutex_);
      if (scan_.has_ended_) return std::nullopt;
      if (scan_.stream_ == nullptr) {
        ASSIGN_OR_RETURN(const auto input, scan_.file_.OpenStream(&scan_.query_));
        ASSIGN_OR_RETURN(scan_.stream_,
                         arrow::ipc::RecordBatchStreamReader::Open(input, scan_.options_));
      }
      scan_.has_ended_ = true;
      ASSIGN_OR_RETURN(batch_, scan_.stream_->Next());
      scan_.has_ended_ = batch_ == nullptr;
      return batch_ ? std::optional(scan_.next_++) : std::nullopt;
    }

    // Offsets and indices come from outside, so all are checked.
    Status Load() {
      if (own_ != nullptr) {
        ASSIGN_OR_RETURN(batch_, own_->ReadRecordBatch(static_cast<int>(number_)));
      }
      return batch_->ValidateFull();
    }

    IpcScan& scan_;
    std::vector<ArrowReader> readers_;
    std::shared_ptr<arrow::ipc::RecordBatchFileReader> own_;
    BatchPtr batch_;
    size_t number_ = 0;
    size_t offset_ = 0;
    size_t size_ = 0;
  };

  const InputFile& file_;
  std::shared_ptr<arrow::io::RandomAccessFile> seekable_;
  std::vector<int> columns_;
  // Each cursor takes a copy.
  std::vector<ArrowReader> readers_;
  const TaskContext& query_;
  arrow::ipc::IpcReadOptions options_ = ReadOptions();
  std::mutex mutex_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  bool has_ended_ = false;
  size_t next_ = 0;
};

class IpcTable : public Table {
 public:
  IpcTable(InputFile file, bool is_stream, std::shared_ptr<arrow::Schema> schema)
      : file_(std::move(file)), is_stream_(is_stream), schema_(std::move(schema)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override {
    return static_cast<double>(file_.size()) / (8.0 * schema_->num_fields());
  }

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    std::shared_ptr<arrow::io::RandomAccessFile> seekable;
    if (!is_stream_) {
      ASSIGN_OR_RETURN(seekable, file_.OpenSeekable());
    }
    return std::make_unique<IpcScan>(file_, std::move(seekable), *schema_, spec.ColumnIndices(),
                                     query);
  }

 private:
  InputFile file_;
  bool is_stream_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

Result<TypedFile> OpenIpc(const InputFile& file) {
  return GuardRead(file.name(), [&]() -> Result<TypedFile> {
    ASSIGN_OR_RETURN(const std::string start, file.ReadStart(8));
    const bool is_stream = FormatOfMagic(start) == FileFormat::kIpcStream;
    std::shared_ptr<arrow::Schema> schema;
    if (is_stream) {
      ASSIGN_OR_RETURN(const auto input, file.OpenStream());
      ASSIGN_OR_RETURN(const auto reader,
                       arrow::ipc::RecordBatchStreamReader::Open(input, ReadOptions()));
      ASSIGN_OR_RETURN(schema, ImportedSchema(reader->schema(), [&] { return reader->Next(); }));
    } else {
      ASSIGN_OR_RETURN(const auto seekable, file.OpenSeekable());
      ASSIGN_OR_RETURN(const auto reader,
                       arrow::ipc::RecordBatchFileReader::Open(seekable, ReadOptions()));
      // All batches of a file have the same dictionaries.
      int left = std::min(reader->num_record_batches(), 1);
      ASSIGN_OR_RETURN(schema, ImportedSchema(reader->schema(), [&]() -> Result<BatchPtr> {
                         return left-- > 0 ? reader->ReadRecordBatch(0) : BatchPtr();
                       }));
    }
    const size_t bytes = SchemaBytes(schema->fields(), schema->metadata().get());
    return TypedFile{std::make_shared<const IpcTable>(file, is_stream, std::move(schema)), bytes};
  });
}

}  // namespace bowstring
