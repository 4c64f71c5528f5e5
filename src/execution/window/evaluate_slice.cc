#include "execution/window/evaluate_slice.h"

#include "execution/window/aggregate_frames.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// For each row of the slice, the run that it is in.
std::vector<RowRange> Runs(const RankedBits& starts, RowRange slice) {
  std::vector<RowRange> runs(slice.size());
  RowIndex begin = starts.Select(starts.Rank(slice.begin + 1) - 1);
  for (RowIndex number = slice.begin; number < slice.end; ++number)
    runs[number - slice.begin].begin = begin = starts[number] ? number : begin;
  CheckCancelled();
  RowIndex end = starts.Select(starts.Rank(slice.end));
  for (RowIndex number = slice.end; number-- > slice.begin;)
    runs[number - slice.begin].end = std::exchange(end, starts[number] ? number : end);
  CheckCancelled();
  return runs;
}

}  // namespace

Result<Batch> EvaluateSlice(const WindowSpec& spec, const SortedRows& all, const RowChunk& slice,
                            std::span<const std::unique_ptr<ExternalFrames>> external,
                            const OperatorMemory& memory) {
  const std::vector<RowRange> partitions = Runs(all.partition_starts(), slice.range());
  const std::vector<RowRange> peers = Runs(all.peer_starts(), slice.range());
  const bool is_whole = slice.range().Contains({partitions.front().begin, partitions.back().end});
  RowCursor cursor(all, slice);

  const auto evaluate = [&](size_t index) -> Result<Vector> {
    const WindowCall& call = spec.calls[index];
    const WindowKernel* kernel = call.kernel();
    const Batch arguments = PickColumns(slice.rows, call.inputs);
    WindowInput input{slice.first, arguments.columns, partitions, peers};
    input.peer_starts = &all.peer_starts();
    if (kernel == nullptr || kernel->uses_frame)
      input.frame = FramesOf(call, input, spec.order_keys.empty() ? 0 : spec.order_keys[0], cursor);
    if (kernel != nullptr) {
      if (call.ignores_nulls()) input.has_value = &all.has_value(call.inputs[0]);
      input.fetch = [&](Selection numbers) { return cursor.Fetch(call.inputs[0], numbers); };
      return kernel->evaluate(input);
    }
    const RowRange span = is_whole ? RowRange() : SpanOfFrames(input);
    if (span.size() == 0 || slice.range().Contains(span))
      return AggregateFrames(call, input, slice);
    return external[index]->Evaluate(input, span, &cursor, memory);
  };

  Batch output = slice.rows;
  output.columns.resize(spec.kept_count);
  for (size_t i = 0; i < spec.calls.size(); ++i) {
    RETURN_IF_ERROR(memory.query().CheckRunning());
    ASSIGN_OR_RETURN(output.columns.emplace_back(),
                     WithSpan(evaluate(i), spec.calls[i].expr->span()));
  }
  return output;
}

}  // namespace bowstring
