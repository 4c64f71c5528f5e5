#include "execution/sort/sort.h"

#include <deque>
#include <numeric>

#include <arrow/type.h>

#include "common/collections.h"
#include "eval/logic.h"
#include "execution/collect.h"
#include "execution/sort/sort_rows.h"
#include "logical/plan_util.h"
#include "vector/column_builder.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// Which of a batch's columns are the keys.
struct Ordering {
  std::vector<size_t> columns;
  std::vector<SortOrder> order;

  Result<std::vector<RowIndex>> Sort(const Batch& rows, const QueryContext& query) const {
    return SortRows(Map(columns, [&](size_t column) { return rows.columns[column]; }), order,
                    query);
  }
};

// Each worker keeps its best rows, and cuts them down to the limit whenever they have doubled.
// A last column has each row's position, so that ties come out as a full sort would have them.
class TopN : public Sink {
 public:
  TopN(const SQLSchema& input, Ordering ordering, size_t limit, TopNThreshold* threshold,
       const QueryContext& query, MemoryReservation* memory)
      : schema_(input.Concat(SQLSchema({SQLField::Unnamed(arrow::int64())}))),
        ordering_(std::move(ordering)),
        limit_(limit),
        threshold_(threshold),
        query_(query),
        memory_(memory) {
    ordering_.columns.push_back(input.num_fields());
    ordering_.order.emplace_back();
  }

  Worker* AddWorker() override { return &workers_.emplace_back(this); }

  Result<Batch> Finish() {
    std::vector<Batch> all;
    for (const Keeper& worker : workers_) Extend(&all, worker.batches);
    return Best(std::move(all));
  }

 private:
  struct Keeper : Worker {
    explicit Keeper(TopN* owner) : top(*owner) {}

    Status Consume(Batch batch, size_t position) override {
      const size_t count = top.threshold_->Select(batch.columns[top.ordering_.columns[0]],
                                                  passing.Reserve(batch.size));
      if (count == 0) return Status::OK();
      Batch& kept = batches.emplace_back(count == batch.size ? std::move(batch)
                                                             : Take(batch, passing.first(count)));
      kept.columns.push_back(Value::Int64(static_cast<int64_t>(position)).Repeat(count));
      RETURN_IF_ERROR(top.memory_->Resize(&reserved, reserved + EstimateBytes(kept)));
      rows += count;
      if (rows / 2 < top.limit_) return Status::OK();
      ASSIGN_OR_RETURN(const Batch best, top.Best(std::move(batches)));
      top.threshold_->Tighten(best.columns[top.ordering_.columns[0]], best.size - 1);
      batches = {best};
      rows = best.size;
      return top.memory_->Resize(&reserved, EstimateBytes(best));
    }

    TopN& top;
    std::vector<Batch> batches;
    size_t rows = 0;
    size_t reserved = 0;
    SelectionBuffer passing;
  };

  // Copies the rows, so that they pin no batch that they came from.
  Result<Batch> Best(std::vector<Batch> batches) const {
    ASSIGN_OR_RETURN(const Batch all, ConcatenateBatches(std::move(batches), schema_, query_));
    ASSIGN_OR_RETURN(std::vector<RowIndex> order, ordering_.Sort(all, query_));
    order.resize(std::min(order.size(), limit_));
    Batch best{{}, order.size()};
    for (int i = 0; i < schema_.num_fields(); ++i) {
      ColumnBuilder column(*schema_.field(i).type());
      column.Append(all.columns[i], order);
      best.columns.push_back(column.View());
    }
    return best;
  }

  SQLSchema schema_;
  Ordering ordering_;
  size_t limit_;
  TopNThreshold* threshold_;
  const QueryContext& query_;
  MemoryReservation* memory_;
  std::deque<Keeper> workers_;
};

}  // namespace

std::optional<Value> TopNThreshold::Bound() const {
  const std::scoped_lock lock(mutex_);
  return bound_;
}

void TopNThreshold::Tighten(const Vector& keys, size_t row) {
  if (keys.IsNull(row) && !key_.order.nulls_first) return;
  const Value value = Value::FromRow(key_.expr->type(), keys, row);
  const std::scoped_lock lock(mutex_);
  if (!bound_ || value.is_null() ||
      (!bound_->is_null() && (CompareValues(value, *bound_) > 0) == key_.order.descending))
    bound_ = value;
}

size_t TopNThreshold::Select(const Vector& values, RowIndex* out) const {
  const std::optional<Value> bound = Bound();
  if (!bound) {
    std::iota(out, out + values.size(), 0);
    return values.size();
  }
  const Vector within =
      Compare(key_.order.descending ? CompareOp::kGreaterEqual : CompareOp::kLessEqual, values,
              bound->Repeat(values.size()));
  const bool admits_nulls = key_.order.nulls_first && values.validity() != nullptr;
  return SelectTrue(admits_nulls ? Connect(true, within, TestNull(values)) : within, out);
}

std::optional<ColumnConstraint> TopNThreshold::AsConstraint() const {
  const std::optional<Value> bound = Bound();
  if (!bound || bound->is_null()) return std::nullopt;
  ColumnConstraint constraint{.keeps_nulls = key_.order.nulls_first};
  (key_.order.descending ? constraint.min : constraint.max) = bound;
  return constraint;
}

Result<Pipeline> RunSort(const plan::Sort& sort, Pipeline input,
                         const std::vector<SQLField>& output, TopNThreshold* threshold,
                         const QueryContext& query) {
  std::vector<Computed> columns = Map(output, PassThrough);
  Ordering ordering;
  for (const OrderKey& key : sort.keys) {
    ordering.columns.push_back(FindOrAppend(&columns, key.expr));
    ordering.order.push_back(key.order);
  }
  input.Project(columns);

  const auto stored = std::make_shared<StoredRows>(query, "sort");
  Batch& rows = stored->batches.emplace_back();
  if (sort.limit) {
    TopN top(input.schema(), ordering, *sort.limit, threshold, query, &stored->memory);
    if (*sort.limit > 0) RETURN_IF_ERROR(input.Run(query, &top));
    ASSIGN_OR_RETURN(rows, top.Finish());
    rows.columns.resize(output.size());
    return ReadStored(stored, SQLSchema(output), query);
  }
  ASSIGN_OR_RETURN(rows, CollectRows(input, query, &stored->memory));
  RETURN_IF_ERROR(stored->memory.Grow(rows.size * kSortBytesPerRow));
  ASSIGN_OR_RETURN(std::vector<RowIndex> order, ordering.Sort(rows, query));
  rows.columns.resize(output.size());
  const size_t step = query.batch_size();
  return Pipeline(
      MakeSource(query, (rows.size + step - 1) / step,
                 [stored, step, order = std::move(order)](size_t morsel, const Emit& emit) {
                   return emit(
                       Take(stored->batches[0],
                            Selection(order).subspan(
                                morsel * step, std::min(step, order.size() - (morsel * step)))));
                 }),
      SQLSchema(output));
}

}  // namespace bowstring
