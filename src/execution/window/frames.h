// Which rows each row's window frame has.
#pragma once

#include <vector>

#include "execution/window/sorted_rows.h"
#include "runtime/steps.h"

namespace bowstring {

// `input` has the partitions and peers, and outlives the result. `key` is the first column of the
// order, if there is any.
std::function<SubFrames(size_t)> FramesOf(const WindowCall& call, const WindowInput& input,
                                          size_t key, const RowCursor& cursor);

// From the first row that any frame has to the last. Empty if all are.
RowRange SpanOfFrames(const WindowInput& input);

// A slice's frames, each once however many rows in a run have it.
struct DistinctFrames {
  // `renumber` changes the ends of each subframe, and keeps their order.
  DistinctFrames(const WindowInput& input, const auto& renumber) : of_row(input.size()) {
    frames.reserve(input.size());
    InSteps(input.size(), [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        SubFrames pieces = input.frame(row);
        for (RowRange& subframe : pieces) {
          subframe = subframe.size() > 0
                         ? RowRange{renumber(subframe.begin), renumber(subframe.end)}
                         : RowRange();
        }
        if (frames.empty() || pieces != frames.back()) {
          frames.push_back(pieces);
          for (const RowRange subframe : pieces) total_size += subframe.size();
        }
        of_row[row] = frames.size() - 1;
      }
    });
  }

  std::vector<SubFrames> frames;
  std::vector<RowIndex> of_row;
  size_t total_size = 0;
};

}  // namespace bowstring
