#include "tables/reader_scan.h"

#include <mutex>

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
             ReaderOpener open, const TaskContext& query)
      : who_(std::move(who)),
        table_(std::move(table)),
        spec_(spec),
        columns_(spec.ColumnIndices()),
        open_(std::move(open)),
        query_(query) {}

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Cursor>(this);
  }
  size_t morsel_count() const override { return SIZE_MAX; }

 private:
  // Rows [begin, end) of a batch.
  struct Morsel {
    size_t number = 0;
    BatchPtr batch;
    size_t begin = 0;
    size_t end = 0;
  };

  class Cursor : public ScanCursor {
   public:
    explicit Cursor(ReaderScan* scan)
        : scan_(*scan), readers_(ReadersOf(*scan->table_, scan->columns_)) {}

    Result<std::optional<size_t>> NextMorsel() override {
      ASSIGN_OR_RETURN(morsel_, scan_.Claim());
      size_ = 0;
      return morsel_.batch ? std::optional(morsel_.number) : std::nullopt;
    }

    Result<size_t> NextBatch(size_t /*batches*/) override {
      morsel_.begin += size_;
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

  // A large batch is cut into several morsels. The morsel after the last has no batch.
  Result<Morsel> Claim() {
    const std::scoped_lock lock(mutex_);
    if (!has_ended_ && (!last_.batch || std::cmp_equal(last_.end, last_.batch->num_rows()))) {
      has_ended_ = true;
      if (spec_.limit && rows_ >= *spec_.limit) return Morsel();
      if (reader_ == nullptr) {
        ASSIGN_OR_RETURN(reader_, open_(spec_));
      }
      ASSIGN_OR_RETURN(last_.batch, ReadChecked(who_, reader_.get(), *table_, columns_));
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
  ReaderOpener open_;
  const TaskContext& query_;

  std::mutex mutex_;
  ReaderPtr reader_;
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

std::unique_ptr<TableScan> ScanReader(std::string who, std::shared_ptr<arrow::Schema> table,
                                      const ScanSpec& spec, ReaderOpener open,
                                      const TaskContext& query) {
  return std::make_unique<ReaderScan>(std::move(who), std::move(table), spec, std::move(open),
                                      query);
}

}  // namespace bowstring
