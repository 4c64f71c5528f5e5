// A morsel is a range of the table's rows, which may span many chunks or be part of one. A window
// lies within one chunk, and a chunk whose zone map rules out a filter is passed over.
#include "tables/memory_scan.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "common/collections.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"
#include "tables/zone_map.h"
#include "vector/from_arrow.h"

namespace bowstring {
namespace {

class MemoryScan : public TableScan {
 public:
  MemoryScan(const arrow::Schema& schema, ChunkList list, const ScanSpec& spec,
             const TaskContext& query)
      : list_(std::move(list)), columns_(spec.ColumnIndices()), batch_size_(query.batch_size()) {
    for (const TableChunk* chunk : list_.chunks)
      starts_.push_back(starts_.back() + chunk->rows->num_rows());
    rows_ = spec.rows.Within(0, starts_.back());
    rows_.end = std::max(rows_.begin, rows_.end);
    constexpr size_t kMorselsPerThread = 16;
    constexpr size_t kMostBatches = 16;
    const size_t fair = (rows_.end - rows_.begin) / (kMorselsPerThread * query.threads());
    morsel_size_ = std::clamp<size_t>(fair / batch_size_, 1, kMostBatches) * batch_size_;

    // A stage that is sent no rows is not sent their schema either.
    if (list_.chunks.empty()) return;
    types_ = Map(columns_, [&](int i) { return LogicalType::Of(schema.field(i)->type()); });
    if (std::ranges::none_of(list_.chunks, &TableChunk::is_own)) return;
    for (const ColumnConstraint& filter : spec.filters) {
      const PhysicalType type = types_[filter.column].physical();
      if (IsScalar(type)) tests_.emplace_back(filter, type);
    }
    for (const RuntimeConstraint& filter : spec.runtime_filters) {
      if (IsScalar(types_[filter.column].physical())) runtime_filters_.push_back(filter);
    }
  }

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Reader>(this);
  }

  size_t morsel_count() const override {
    return (rows_.end - rows_.begin + morsel_size_ - 1) / morsel_size_;
  }

  std::string DescribeSkipped() const override {
    if (skipped_rows_ == 0) return {};
    return Concat("skipped ", skipped_rows_.load(), " of ", starts_.back(), " rows");
  }

 private:
  class Reader : public ScanCursor {
   public:
    explicit Reader(MemoryScan* scan)
        : scan_(*scan),
          readers_(Map(scan->types_, [](const LogicalType& type) { return ArrowReader(type); })),
          runtime_tests_(scan->runtime_filters_.size()) {}

    Result<std::optional<size_t>> NextMorsel() override {
      const size_t number = scan_.next_++;
      if (number >= scan_.morsel_count()) return std::nullopt;
      first_ = scan_.rows_.begin + (number * scan_.morsel_size_);
      end_ = std::min(first_ + scan_.morsel_size_, scan_.rows_.end);
      size_ = 0;
      chunk_ = std::ranges::upper_bound(scan_.starts_, first_) - scan_.starts_.begin() - 1;
      RefreshRuntimeTests();
      return number;
    }

    Result<size_t> NextBatch(size_t batches) override {
      size_t skipped = 0;
      for (first_ += std::exchange(size_, 0); first_ < end_ && size_ == 0;) {
        while (scan_.starts_[chunk_ + 1] <= first_) ++chunk_;
        const size_t in_chunk = std::min(scan_.starts_[chunk_ + 1], end_) - first_;
        ASSIGN_OR_RETURN(const bool is_wanted, MayHaveWantedRows());
        if (is_wanted) {
          size_ = std::min(in_chunk, batches * scan_.batch_size_);
        } else {
          first_ += in_chunk;
          skipped += in_chunk;
        }
      }
      if (skipped > 0) scan_.skipped_rows_ += skipped;
      return size_;
    }

    std::optional<size_t> first_row_id() const override { return first_; }

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      return readers_[column].Read(chunk().rows->column_data(scan_.columns_[column]),
                                   first_ - scan_.starts_[chunk_], size_, rows);
    }

   private:
    const TableChunk& chunk() const { return *scan_.list_.chunks[chunk_]; }

    // An older constraint still holds, so one with a list, which is dear to copy, is kept.
    void RefreshRuntimeTests() {
      for (size_t i = 0; i < runtime_tests_.size(); ++i) {
        if (runtime_tests_[i] && !runtime_tests_[i]->constraint().one_of.empty()) continue;
        const RuntimeConstraint& filter = scan_.runtime_filters_[i];
        std::optional<ColumnConstraint> known = filter.current();
        if (!known) continue;
        known->column = filter.column;
        runtime_tests_[i].emplace(std::move(*known), scan_.types_[filter.column].physical());
      }
    }

    Result<bool> MayPass(const BoundsTest& test) {
      const size_t column = test.constraint().column;
      ASSIGN_OR_RETURN(
          const ColumnBounds* bounds,
          chunk().zone_map->Of(*chunk().rows, scan_.columns_[column], &readers_[column]));
      return test.MayPass(*bounds);
    }

    Result<bool> MayHaveWantedRows() {
      if (!chunk().is_own()) return true;
      for (const BoundsTest& test : scan_.tests_) {
        if (Result<bool> passes = MayPass(test); !passes.ok() || !*passes) return passes;
      }
      for (const std::optional<BoundsTest>& test : runtime_tests_) {
        if (!test) continue;
        if (Result<bool> passes = MayPass(*test); !passes.ok() || !*passes) return passes;
      }
      return true;
    }

    MemoryScan& scan_;
    std::vector<ArrowReader> readers_;
    std::vector<std::optional<BoundsTest>> runtime_tests_;
    // The window is `size_` rows of the table from `first_`, in a morsel that ends at `end_`.
    size_t first_ = 0;
    size_t size_ = 0;
    size_t end_ = 0;
    size_t chunk_ = 0;
  };

  ChunkList list_;
  std::vector<int> columns_;
  std::vector<LogicalType> types_;
  size_t batch_size_;
  // The position of each chunk's first row, and then the number of rows.
  std::vector<size_t> starts_ = {0};
  RowSpan rows_;
  size_t morsel_size_;
  std::vector<BoundsTest> tests_;
  std::vector<RuntimeConstraint> runtime_filters_;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> skipped_rows_ = 0;
};

Result<Value> StatisticOfSome(std::span<const TableChunk* const> chunks, Statistic statistic,
                              int column, const LogicalType& type) {
  if (statistic == Statistic::kCount) {
    int64_t values = 0;
    for (const TableChunk* chunk : chunks)
      values +=
          chunk->rows->num_rows() - chunk->rows->column_data(column)->ComputeLogicalNullCount();
    return Value::Int64(values);
  }
  const ScalarLess less = LessOf(type.physical());
  const Int128* best = nullptr;
  ArrowReader reader(type);
  for (const TableChunk* chunk : chunks) {
    CheckCancelled();
    ASSIGN_OR_RETURN(const ColumnBounds* bounds,
                     chunk->zone_map->Of(*chunk->rows, column, &reader));
    if (!bounds->has_values) continue;
    if (statistic == Statistic::kMin && (best == nullptr || less(&bounds->min, best)))
      best = &bounds->min;
    if (statistic == Statistic::kMax && (best == nullptr || less(best, &bounds->max)))
      best = &bounds->max;
  }
  return best != nullptr ? Value::Of(type, *best) : Value::Null(type);
}

}  // namespace

std::unique_ptr<TableScan> ScanChunks(const arrow::Schema& schema, ChunkList chunks,
                                      const ScanSpec& spec, const TaskContext& query) {
  return std::make_unique<MemoryScan>(schema, std::move(chunks), spec, query);
}

Result<std::optional<Value>> StatisticOfChunks(const arrow::Schema& schema, const ChunkList& chunks,
                                               Statistic statistic, int column,
                                               const TaskContext& query) {
  if (chunks.chunks.empty() || !std::ranges::all_of(chunks.chunks, &TableChunk::is_own))
    return std::nullopt;
  const LogicalType type = LogicalType::Of(schema.field(column)->type());
  if (!IsScalar(type.physical())) return std::nullopt;
  // Which of several equal values comes out, as of 1 month and 30 days, is up to the aggregate.
  if (statistic != Statistic::kCount && type.physical() == PhysicalType::kInterval)
    return std::nullopt;
  // Each task converts an ENUM's labels, so their number does not grow with the table.
  const size_t per_task = std::max<size_t>(64, chunks.chunks.size() / (8 * query.threads()));
  std::vector<Value> parts((chunks.chunks.size() + per_task - 1) / per_task);
  RETURN_IF_ERROR(ParallelFor(query, parts.size(), [&](size_t task) {
    RETURN_IF_ERROR(query.CheckRunning());
    const auto rest = std::span(chunks.chunks).subspan(task * per_task);
    return StatisticOfSome(rest.first(std::min(rest.size(), per_task)), statistic, column, type)
        .Value(&parts[task]);
  }));
  StatisticTotal total(statistic, type);
  for (const Value& part : parts) total.Add(part);
  // The same goes for 0.0 and -0.0.
  if (IsFloating(total.value().type()) &&
      CompareValues(total.value(), Value::Of(type, Int128{0})) == 0)
    return std::nullopt;
  return Value(total.value());
}

}  // namespace bowstring
