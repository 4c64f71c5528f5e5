// Sorts all rows by partition and order, then computes the calls for runs of whole partitions.
#include "execution/window/window.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "execution/aggregate/aggregate.h"
#include "execution/collect.h"
#include "execution/sort/sort_rows.h"
#include "execution/window/frames.h"
#include "logical/plan_util.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// Each row's run, where continues[i] says whether row i + 1 is in the same run as row i.
std::vector<RowRange> Runs(const std::vector<uint8_t>& continues, size_t size) {
  std::vector<RowRange> runs(size);
  for (RowIndex row = 1; row < size; ++row)
    runs[row].begin = continues[row - 1] != 0 ? runs[row - 1].begin : row;
  for (RowIndex row = size; row-- > 0;)
    runs[row].end = row + 1 < size && continues[row] != 0 ? runs[row + 1].end : row + 1;
  return runs;
}

class WindowOperator {
 public:
  WindowOperator(const PlanPtr& node, const std::vector<SQLField>& kept, const QueryContext& query)
      : query_(query),
        memory_(query, "window"),
        kept_count_(kept.size()),
        columns_(Map(kept, PassThrough)) {
    const auto add = [&](const ExprPtr& e) {
      return e ? std::optional(FindOrAppend(&columns_, e)) : std::nullopt;
    };
    for (const Computed& column : node->As<plan::Window>()->calls) {
      const AggregateCall aggregate(*column.expr);
      const CallParts parts = PartsOf(*column.expr);
      const auto add_input = [&](const ExprPtr& input) {
        if (!aggregate.filter || !input->can_fail()) return *add(input);
        return *add(BoundExpr::Make(
            expr::Case{}, {aggregate.filter, input, MakeLiteral(Value::Null(input->type()))},
            input->type()));
      };
      calls_.push_back({column.expr, aggregate.kernel, Map(aggregate.inputs, add_input),
                        add(parts.filter), add(parts.range_start), add(parts.range_end)});
    }
    const CallParts parts = PartsOf(*calls_[0].expr);
    for (const ExprPtr& key : parts.partition_by) partition_keys_.push_back(*add(key));
    for (const ExprPtr& key : parts.order_by) order_keys_.push_back(*add(key));
  }

  // Gives the number of morsels.
  Result<size_t> Load(Pipeline input) {
    input.Project(columns_);
    ASSIGN_OR_RETURN(rows_, CollectRows(input, query_, &memory_));
    RETURN_IF_ERROR(memory_.Grow(rows_.size * kSortBytesPerRow));
    std::vector<Vector> keys = Columns(rows_, partition_keys_);
    std::vector<SortOrder> order(keys.size());
    Extend(&keys, Columns(rows_, order_keys_));
    Extend(&order, calls_[0].expr->As<expr::Window>()->order);
    ASSIGN_OR_RETURN(order_, keys.empty() ? AllRows(rows_.size) : SortRows(keys, order, query_));

    // Each cut moves on to the end of its partition.
    const size_t step = 8 * query_.batch_size();
    for (cuts_ = {0}; cuts_.back() < rows_.size;) {
      const auto last =
          order_.begin() + static_cast<ptrdiff_t>(std::min(cuts_.back() + step, rows_.size)) - 1;
      cuts_.push_back(std::partition_point(last, order_.end(),
                                           [&](RowIndex row) {
                                             return std::ranges::all_of(
                                                 std::span(keys).first(partition_keys_.size()),
                                                 [&](const Vector& key) {
                                                   return CompareRows(key, row, key, *last) == 0;
                                                 });
                                           }) -
                      order_.begin());
    }
    return cuts_.size() - 1;
  }

  Status Produce(size_t morsel, const Emit& emit) const {
    Batch batch =
        Take(rows_, Selection(order_).subspan(cuts_[morsel], cuts_[morsel + 1] - cuts_[morsel]));
    const std::vector<RowIndex> all = AllRows(batch.size);
    std::vector<uint8_t> continues(batch.size - 1, 1);
    const auto runs_by = [&](const std::vector<size_t>& keys) {
      for (const Vector& key : Columns(batch, keys)) {
        MatchRows(key, Selection(all).first(continues.size()), key, Selection(all).subspan(1),
                  continues.data());
      }
      return Runs(continues, batch.size);
    };
    const std::vector<RowRange> partitions = runs_by(partition_keys_);
    const std::vector<RowRange> peers = runs_by(order_keys_);
    ASSIGN_OR_RETURN(const auto results, TryMap(calls_, [&](const Call& call) {
                       return WithSpan(
                           Evaluate(call, batch, {.partitions = partitions, .peers = peers}, all),
                           call.expr->span());
                     }));
    batch.columns.resize(kept_count_);
    Extend(&batch.columns, results);
    return emit(std::move(batch));
  }

 private:
  // With positions in `columns_`.
  struct Call {
    ExprPtr expr;
    AggregateKernel aggregate;
    std::vector<size_t> inputs;
    std::optional<size_t> filter;
    std::optional<size_t> range_start;
    std::optional<size_t> range_end;
  };

  static std::vector<Vector> Columns(const Batch& batch, const std::vector<size_t>& positions) {
    return Map(positions, [&](size_t i) { return batch.columns[i]; });
  }

  Result<Vector> Evaluate(const Call& call, const Batch& batch, WindowInput input,
                          Selection all) const {
    const expr::Window& window = *call.expr->As<expr::Window>();
    const WindowKernel* kernel = window.call.function->window.get();
    std::vector<Vector> arguments = Columns(batch, call.inputs);
    if (kernel == nullptr || kernel->uses_frame) {
      const auto column = [&](std::optional<size_t> i) { return i ? batch.columns[*i] : Vector(); };
      input.frame = FramesOf(window, input,
                             {order_keys_.empty() ? Vector() : column(order_keys_[0]),
                              column(call.range_start), column(call.range_end)});
    }
    if (kernel != nullptr) {
      input.arguments = arguments;
      input.ignore_nulls = window.ignore_nulls;
      return kernel->evaluate(input);
    }
    SelectionBuffer passing;
    Selection rows = all;
    if (call.filter) {
      const size_t count = SelectTrue(batch.columns[*call.filter], passing.Reserve(batch.size));
      rows = passing.first(count);
      for (Vector& argument : arguments) argument = Take(argument, rows);
    }
    return AggregateFrames(call.aggregate, input, arguments, rows,
                           [&] { return query_.CheckRunning(); });
  }

  const QueryContext& query_;
  OperatorMemory memory_;
  size_t kept_count_;
  std::vector<Computed> columns_;
  std::vector<Call> calls_;
  std::vector<size_t> partition_keys_;
  std::vector<size_t> order_keys_;
  Batch rows_;
  std::vector<RowIndex> order_;
  std::vector<size_t> cuts_;
};

}  // namespace

Result<Pipeline> RunWindow(const PlanPtr& node, Pipeline input, const std::vector<SQLField>& kept,
                           const QueryContext& query) {
  const auto window = std::make_shared<WindowOperator>(node, kept, query);
  ASSIGN_OR_RETURN(const size_t morsels, window->Load(std::move(input)));
  std::vector<SQLField> output = kept;
  for (const Computed& call : node->As<plan::Window>()->calls) output.push_back(call.field);
  return Pipeline(MakeSource(query, morsels,
                             [window](size_t morsel, const Emit& emit) {
                               return window->Produce(morsel, emit);
                             }),
                  SQLSchema(std::move(output)));
}

}  // namespace bowstring
