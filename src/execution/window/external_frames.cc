#include "execution/window/external_frames.h"

#include "common/collections.h"
#include "execution/window/aggregate_frames.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {

ExternalFrames::ExternalFrames(const WindowCall& call, const SortedRows& all)
    : call_(call), all_(all), by_block_(call.aggregate.make()) {}

Status ExternalFrames::AddBlock(const Batch& rows) {
  if (call_.aggregate.keeps_rows) return Status::OK();
  const RowIndex block = tree_.leaves++;
  by_block_->Resize(tree_.leaves);
  const auto [passing, arguments] = call_.FilterRows(rows);
  if (passing.empty()) return Status::OK();
  return by_block_->UpdateOneGroup(arguments, std::vector(passing.size(), block));
}

Status ExternalFrames::Seal() {
  tree_.first_inner = tree_.leaves;
  by_block_->Resize(tree_.end());
  Status status;
  tree_.Build([&](RowIndex from, RowIndex to) {
    CountStep();
    status &= by_block_->Merge(*by_block_, {&from, 1}, {&to, 1});
  });
  return status;
}

Result<Vector> ExternalFrames::Evaluate(const WindowInput& input, RowRange span, RowCursor* cursor,
                                        const OperatorMemory& memory) const {
  return call_.aggregate.keeps_rows ? FromRows(input, span, cursor, memory)
                                    : FromStates(input, cursor);
}

// The frames' edges cut the rows into intervals, and each frame is a range of those.
Result<Vector> ExternalFrames::FromStates(const WindowInput& input, RowCursor* cursor) const {
  std::vector<RowIndex> edges;
  DistinctFrames distinct(input, std::identity());
  for (size_t subframe = 0; subframe < SubFrames().size(); ++subframe) {
    for (const auto side : {&RowRange::begin, &RowRange::end}) {
      const auto known = std::ssize(edges);
      for (const SubFrames& frame : distinct.frames) {
        if (frame[subframe].size() > 0) edges.push_back(frame[subframe].*side);
      }
      if (!std::is_sorted(edges.begin() + known, edges.end()))
        std::sort(edges.begin() + known, edges.end());
      std::ranges::inplace_merge(edges, edges.begin() + known);
      edges.erase(std::ranges::unique(edges).begin(), edges.end());
    }
  }
  const auto interval_at = [&](RowIndex edge) -> RowIndex {
    return std::ranges::lower_bound(edges, edge) - edges.begin();
  };
  for (SubFrames& frame : distinct.frames) {
    for (RowRange& subframe : frame) {
      if (subframe.size() > 0) subframe = {interval_at(subframe.begin), interval_at(subframe.end)};
    }
  }
  const auto states = call_.aggregate.make();
  states->Resize(edges.size() - 1);
  RETURN_IF_ERROR(FillIntervals(edges, cursor, states.get()));
  ASSIGN_OR_RETURN(const Vector results,
                   MergeFrames(states.get(), edges.size() - 1, distinct.frames));
  return Take(results, distinct.of_row);
}

Status ExternalFrames::FillIntervals(std::span<const RowIndex> edges, RowCursor* cursor,
                                     Accumulator* states) const {
  RowIndex interval = 0;
  const auto interval_of = [&](RowIndex number) {
    while (edges[interval + 1] <= number) ++interval;
    return interval;
  };
  for (RowIndex number = edges.front(); number < edges.back();) {
    const auto block = static_cast<RowIndex>(all_.BlockOf(number));
    const auto whole_until = static_cast<RowIndex>(all_.BlockOf(edges[interval_of(number) + 1]));
    if (all_.FirstOf(block) == number && block < whole_until) {
      std::vector<RowIndex> nodes;
      tree_.Cover({block, whole_until}, [&](RowIndex node) { nodes.push_back(node); });
      RETURN_IF_ERROR(states->Merge(*by_block_, nodes, std::vector(nodes.size(), interval)));
      number = all_.FirstOf(whole_until);
      continue;
    }
    const RowChunk& chunk = cursor->At(number);
    const RowIndex end = std::min({all_.FirstOf(block + 1), chunk.range().end, edges.back()});
    const auto [passing, arguments] =
        call_.FilterRows(Slice(chunk.rows, number - chunk.first, end - number));
    RETURN_IF_ERROR(states->Update(
        arguments, Map(passing, [&](RowIndex row) { return interval_of(number + row); })));
    number = end;
  }
  return Status::OK();
}

// One thread at a time, as it may take much memory and the others may want the same result.
Result<Vector> ExternalFrames::FromRows(const WindowInput& input, RowRange span, RowCursor* cursor,
                                        const OperatorMemory& memory) const {
  constexpr size_t kScratchPerRow = 32;
  const DistinctFrames distinct(input, std::identity());
  const std::vector<SubFrames>& frames = distinct.frames;
  const std::scoped_lock lock(mutex_);
  if (frames.size() == 1 && shared_frame_ && shared_frame_->first == frames[0])
    return Vector::Constant(shared_frame_->second, input.size());
  const MemoryPtr scratch = memory.Fresh();
  if (frames.size() == 1 || distinct.total_size <= span.size()) {
    ASSIGN_OR_RETURN(const Vector results, FrameByFrame(frames, cursor, scratch.get()));
    if (frames.size() == 1) shared_frame_.emplace(frames[0], Compact(results));
    return Take(results, distinct.of_row);
  }
  std::vector<size_t> columns = call_.inputs;
  if (call_.filter) columns.push_back(*call_.filter);
  RETURN_IF_ERROR(scratch->Grow(span.size() * kScratchPerRow));
  ASSIGN_OR_RETURN(Batch rows, all_.Read(span, columns, scratch.get()));
  return AggregateFrames(call_, input, {std::move(rows), span.begin});
}

// Only the states have to fit, and those of a distinct count or a sketch may be small.
Result<Vector> ExternalFrames::FrameByFrame(std::span<const SubFrames> frames, RowCursor* cursor,
                                            OperatorMemory* memory) const {
  const auto states = call_.aggregate.make();
  states->Resize(frames.size());
  for (RowIndex frame = 0; frame < frames.size(); ++frame) {
    for (RowRange subframe : frames[frame]) {
      while (subframe.size() > 0) {
        const RowChunk& chunk = cursor->At(subframe.begin);
        const RowIndex count = std::min(subframe.end, chunk.range().end) - subframe.begin;
        const auto [passing, arguments] =
            call_.FilterRows(Slice(chunk.rows, subframe.begin - chunk.first, count));
        RETURN_IF_ERROR(states->Update(arguments, std::vector(passing.size(), frame)));
        // To finish them takes a copy.
        RETURN_IF_ERROR(memory->GrowTo(2 * states->bytes()));
        subframe.begin += count;
      }
    }
  }
  return states->Finish(0, frames.size());
}

}  // namespace bowstring
