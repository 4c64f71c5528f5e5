#include "tables/stream_table.h"

#include <atomic>
#include <mutex>
#include <numeric>

#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include "common/identifier.h"
#include "plan/plan_util.h"
#include "runtime/fork_safe_mutex.h"
#include "tables/memory_table.h"
#include "types/arrow_import.h"

namespace bowstring {
namespace {

// What outlives a StreamTable for as long as its reader does.
struct StreamState {
  std::atomic<bool> is_taken = false;
  std::once_flag imported;
  Result<std::shared_ptr<arrow::Schema>> schema;
  // The batch that was read for its dictionaries, if any.
  std::shared_ptr<arrow::RecordBatch> first;
};

std::vector<int> AllColumnsOf(const arrow::Schema& schema) {
  std::vector<int> all(schema.num_fields());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Result<std::shared_ptr<arrow::Schema>> StreamSchema(arrow::RecordBatchReader* reader,
                                                    const std::string& who, StreamState* state) {
  const std::shared_ptr<arrow::Schema> given = reader->schema();
  SchemaImporter importer(given);
  if (!importer.unlabelled().empty()) {
    ASSIGN_OR_RETURN(state->first, ReadChecked(who, reader, *given, AllColumnsOf(*given)));
    if (state->first != nullptr) importer.Observe(*state->first);
  }
  return importer.Finish();
}

// A batch that has been read already, and then the rest.
class ResumedReader : public arrow::RecordBatchReader {
 public:
  ResumedReader(std::shared_ptr<arrow::RecordBatch> first, ReaderPtr rest)
      : first_(std::move(first)), rest_(std::move(rest)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return rest_->schema(); }
  Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    *batch = std::exchange(first_, nullptr);
    return *batch != nullptr ? Status::OK() : rest_->ReadNext(batch);
  }

 private:
  std::shared_ptr<arrow::RecordBatch> first_;
  ReaderPtr rest_;
};

class StreamTable : public Table {
 public:
  StreamTable(ReaderPtr reader, std::string who, std::shared_ptr<StreamState> state)
      : schema_(*state->schema),
        who_(std::move(who)),
        state_(std::move(state)),
        reader_(std::move(reader)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override { return kUnknownRows; }
  bool is_stream() const override { return true; }

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    const auto list = [this](const ScanSpec&) -> Result<Partitions> {
      ASSIGN_OR_RETURN(ReaderPtr reader, Take());
      return Partitions{[reader = std::move(reader)] { return ReaderPtr(reader); }};
    };
    return ScanReader(who_, schema_, spec, list, query);
  }

  Result<TablePtr> BufferStream(MemoryReservation* memory) const override {
    ASSIGN_OR_RETURN(const ReaderPtr reader, Take());
    const std::vector<int> all = AllColumnsOf(*schema_);
    auto rows = std::make_shared<MemoryTable>(schema_);
    for (;;) {
      ASSIGN_OR_RETURN(const auto batch, ReadChecked(who_, reader.get(), *schema_, all));
      if (batch == nullptr) return rows;
      const int64_t whole = arrow::util::TotalBufferSize(*batch);
      RETURN_IF_ERROR(memory->Grow(arrow::util::ReferencedBufferSize(*batch).ValueOr(whole)));
      ASSIGN_OR_RETURN(const auto table, arrow::Table::FromRecordBatches({batch}));
      RETURN_IF_ERROR(rows->Append(*table));
    }
  }

 private:
  Result<ReaderPtr> Take() const {
    if (!state_->is_taken.exchange(true))
      return std::make_shared<ResumedReader>(std::move(state_->first), std::move(reader_));
    return Error(ErrorCode::kStreamConsumed, who_, " has been read by an earlier query")
        .Hint("to use its rows again, cache the frame or copy them with CREATE TABLE AS")
        .ToStatus();
  }

  std::shared_ptr<arrow::Schema> schema_;
  std::string who_;
  std::shared_ptr<StreamState> state_;
  mutable ReaderPtr reader_;
};

// A stream that its first scan reads into memory. It belongs to one run of a query, which opens its
// scans one after another, so it needs no lock.
class BufferedStream : public Table {
 public:
  explicit BufferedStream(TablePtr stream) : stream_(std::move(stream)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return stream_->schema(); }
  double EstimateRows() const override { return kUnknownRows; }

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    if (rows_ == nullptr) {
      memory_.emplace(query.budget(), "stream that is read twice", "write it to a file first");
      ASSIGN_OR_RETURN(rows_, stream_->BufferStream(&*memory_));
    }
    return rows_->Scan(spec, query);
  }

 private:
  TablePtr stream_;
  mutable TablePtr rows_;
  mutable std::optional<MemoryReservation> memory_;
};

}  // namespace

Result<TablePtr> OpenStream(ReaderPtr reader, std::string_view name) {
  if (reader == nullptr || reader->schema() == nullptr)
    return Error(ErrorCode::kInvalidArgument, "the reader or its schema is null").ToStatus();
  // A reader that is handed over again is the same table, or else it would seem empty to one use.
  struct Handover {
    std::weak_ptr<const StreamTable> table;
    std::shared_ptr<StreamState> state = std::make_shared<StreamState>();
  };
  static auto* const mutex = new ForkSafeMutex();
  static auto* const handovers = new std::map<std::weak_ptr<void>, Handover, std::owner_less<>>();
  const std::string who = name.empty() ? "the stream" : "the stream " + Quoted(name);
  std::unique_lock lock(*mutex);
  std::erase_if(*handovers, [](const auto& entry) { return entry.first.expired(); });
  Handover& handover = (*handovers)[reader];
  // The program's code is not called under the lock. The entry stays, as its reader is held here.
  lock.unlock();
  StreamState* state = handover.state.get();
  std::call_once(state->imported, [&] {
    state->schema = Guarded([&] { return StreamSchema(reader.get(), who, state); });
  });
  RETURN_IF_ERROR(state->schema);
  lock.lock();
  auto table = handover.table.lock();
  if (table != nullptr) return table;
  handover.table = table =
      std::make_shared<const StreamTable>(std::move(reader), who, handover.state);
  return table;
}

PlanPtr KeptStreams::Apply(const PlanPtr& plan, bool may_start_over) {
  std::map<TablePtr, size_t> uses;
  const auto count = [&](const PlanPtr& node) {
    const auto* scan = node->As<plan::Scan>();
    if (scan != nullptr && scan->table->is_stream()) ++uses[scan->table];
  };
  VisitPlan(plan, [&](const PlanPtr& node) {
    count(node);
    if (node->Is<plan::RecursiveCte>()) VisitPlan(node->input(1), count);
  });
  for (const auto& [stream, times] : uses) {
    if (times > 1 || may_start_over)
      kept_.try_emplace(stream, std::make_shared<BufferedStream>(stream));
  }
  if (kept_.empty()) return plan;
  return RewritePlan(plan, [&](const PlanPtr& node) {
    const auto* scan = node->As<plan::Scan>();
    if (scan == nullptr || !kept_.contains(scan->table)) return node;
    plan::Scan again = *scan;
    again.table = kept_.at(scan->table);
    return PlanNode::Make(std::move(again));
  });
}

}  // namespace bowstring
