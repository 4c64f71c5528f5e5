// With several partitions, each is one morsel: a thread opens it, and reads and processes all of
// it. That keeps the rows in order without holding any back. A single partition is shared instead:
// threads take turns to read a batch, and process their batches in parallel. So are several under
// a limit, which the first is likely to meet.
#include "tables/reader_scan.h"

#include <mutex>
#include <optional>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "runtime/extension.h"
#include "types/arrow_import.h"
#include "vector/from_arrow.h"

namespace bowstring {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

bool HasFields(const arrow::RecordBatch& batch, const arrow::FieldVector& fields) {
  return std::ranges::equal(batch.schema()->fields(), fields, [](const auto& a, const auto& b) {
    return a->name() == b->name() && CanReadAs(a->type(), b->type());
  });
}

std::string Described(const arrow::FieldVector& fields) {
  return "(" +
         JoinTexts(Map(fields,
                       [](const auto& field) {
                         return QuoteIfNeeded(field->name()) + " " +
                                LogicalType::Of(field->type()).name();
                       })) +
         ")";
}

class ReaderScan : public TableScan {
 public:
  ReaderScan(std::string who, std::shared_ptr<arrow::Schema> table, const ScanSpec& spec,
             PartitionLister list, const TaskContext& query)
      : who_(std::move(who)),
        table_(std::move(table)),
        spec_(spec),
        columns_(spec.ColumnIndices()),
        list_(std::move(list)),
        query_(query) {}

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Cursor>(this);
  }
  size_t morsel_count() const override { return SIZE_MAX; }

 private:
  // Rows [begin, end) of a batch, or else a whole partition.
  struct Morsel {
    size_t number = 0;
    BatchPtr batch;
    size_t begin = 0;
    size_t end = 0;
    std::shared_ptr<PartitionReader> partition;
  };

  class Cursor : public ScanCursor {
   public:
    explicit Cursor(ReaderScan* scan)
        : scan_(*scan), readers_(ReadersOf(*scan->table_, scan->columns_)) {}

    Result<std::optional<size_t>> NextMorsel() override {
      morsel_ = Morsel();
      size_ = 0;
      ASSIGN_OR_RETURN(morsel_, scan_.Claim());
      return morsel_.batch || morsel_.partition ? std::optional(morsel_.number) : std::nullopt;
    }

    Result<size_t> NextBatch(size_t /*batches*/) override {
      morsel_.begin += size_;
      if (morsel_.partition != nullptr && morsel_.begin == morsel_.end) {
        ASSIGN_OR_RETURN(morsel_.batch, scan_.ReadFrom(morsel_.partition.get()));
        morsel_.begin = 0;
        morsel_.end = morsel_.batch != nullptr ? morsel_.batch->num_rows() : 0;
      }
      return size_ = std::min(scan_.query_.batch_size(), morsel_.end - morsel_.begin);
    }

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      return readers_[column].Read(morsel_.batch->column_data(static_cast<int>(column)),
                                   morsel_.begin, size_, rows);
    }

   private:
    ReaderScan& scan_;
    std::vector<ArrowReader> readers_;
    Morsel morsel_;
    size_t size_ = 0;
  };

  Result<BatchPtr> ReadFrom(PartitionReader* reader) const {
    return reader->Read(who_, *table_, columns_);
  }

  // The morsel after the last has neither a batch nor a partition.
  Result<Morsel> Claim() {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(has_started_, true)) {
      ASSIGN_OR_RETURN(partitions_, list_(spec_));
      if (partitions_.size() == 1 || spec_.limit) shared_.emplace(std::move(partitions_));
    }
    if (shared_) return ClaimShared();
    if (morsels_ == partitions_.size()) return Morsel();
    Morsel whole;
    whole.number = morsels_++;
    whole.partition = std::make_shared<PartitionReader>(Partitions{partitions_[whole.number]});
    return whole;
  }

  // A large batch is cut into several morsels.
  Result<Morsel> ClaimShared() {
    if (!has_ended_ && (!last_.batch || std::cmp_equal(last_.end, last_.batch->num_rows()))) {
      has_ended_ = true;
      if (spec_.limit && rows_ >= *spec_.limit) return Morsel();
      ASSIGN_OR_RETURN(last_.batch, ReadFrom(&*shared_));
      has_ended_ = last_.batch == nullptr;
      rows_ += has_ended_ ? 0 : last_.batch->num_rows();
      last_.end = 0;
    }
    if (has_ended_) return Morsel();
    last_.number = morsels_++;
    last_.begin = last_.end;
    last_.end = std::min<size_t>(last_.end + (8 * query_.batch_size()), last_.batch->num_rows());
    return last_;
  }

  std::string who_;
  std::shared_ptr<arrow::Schema> table_;
  ScanSpec spec_;
  std::vector<int> columns_;
  PartitionLister list_;
  const TaskContext& query_;

  std::mutex mutex_;
  bool has_started_ = false;
  Partitions partitions_;
  std::optional<PartitionReader> shared_;
  Morsel last_;
  size_t morsels_ = 0;
  int64_t rows_ = 0;
  // After a failure too, which the thread that met it reports.
  bool has_ended_ = false;
};

}  // namespace

Result<BatchPtr> ReadChecked(std::string_view who, arrow::RecordBatchReader* reader,
                             const arrow::Schema& table, const std::vector<int>& columns) {
  BatchPtr batch;
  do {
    CheckCancelled();
    RETURN_IF_ERROR(CallExtension(who, [&] { return reader->ReadNext(&batch); }));
    if (batch == nullptr) return batch;
  } while (batch->num_rows() == 0);
  RETURN_IF_ERROR(CallExtension(who, [&] { return batch->Validate(); }));
  const arrow::FieldVector wanted = Map(columns, [&](int i) { return table.field(i); });
  if (HasFields(*batch, wanted)) return batch;
  if (HasFields(*batch, table.fields())) return batch->SelectColumns(columns);
  return ExtensionMisbehaved(who, "gave the columns ", Described(batch->schema()->fields()),
                             ", not ", Described(wanted));
}

Result<BatchPtr> PartitionReader::Read(std::string_view who, const arrow::Schema& table,
                                       const std::vector<int>& columns) {
  while (reader_ != nullptr || next_ < partitions_.size()) {
    if (reader_ == nullptr) {
      CheckCancelled();
      ASSIGN_OR_RETURN(reader_, CallExtension(who, partitions_[next_++]));
      if (reader_ == nullptr) return ExtensionMisbehaved(who, "returned no reader");
    }
    ASSIGN_OR_RETURN(BatchPtr batch, ReadChecked(who, reader_.get(), table, columns));
    if (batch != nullptr) return batch;
    reader_ = nullptr;
  }
  return nullptr;
}

std::unique_ptr<TableScan> ScanReader(std::string who, std::shared_ptr<arrow::Schema> table,
                                      const ScanSpec& spec, PartitionLister list,
                                      const TaskContext& query) {
  return std::make_unique<ReaderScan>(std::move(who), std::move(table), spec, std::move(list),
                                      query);
}

}  // namespace bowstring
