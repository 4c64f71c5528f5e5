#include "functions/aggregate/sliding.h"

#include "functions/aggregate/quantile.h"
#include "runtime/steps.h"
#include "vector/compare.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Frames = std::span<const SubFrames>;

// The distinct values, numbered in ascending order.
struct Ranks {
  explicit Ranks(const Vector& values) : of_row(values.size(), kNoRow) {
    std::vector<RowIndex> rows = AllRows(values.size());
    std::erase_if(rows, [&](RowIndex row) { return values.IsNull(row); });
    std::ranges::stable_sort(rows, [&](RowIndex a, RowIndex b) {
      CountStep();
      return CompareRows(values, a, values, b) < 0;
    });
    for (const RowIndex row : rows) {
      CountStep();
      if (row_of.empty() || CompareRows(values, row_of.back(), values, row) != 0)
        row_of.push_back(row);
      of_row[row] = row_of.size() - 1;
    }
  }

  // Calls change(rank, 1 or -1) for each value that enters or leaves, and then finish(frame).
  void Slide(Frames frames, const auto& change, const auto& finish) const {
    const auto beyond = [&](RowRange a, RowRange b, int sign) {
      for (const RowRange part : {RowRange{a.begin, std::min(a.end, b.begin)},
                                  RowRange{std::max(a.begin, b.end), a.end}}) {
        for (RowIndex row = part.begin; row < part.end; ++row) {
          CountStep();
          if (of_row[row] != kNoRow) change(of_row[row], sign);
        }
      }
    };
    SubFrames before;
    for (size_t i = 0; i < frames.size(); before = frames[i++]) {
      for (size_t piece = 0; piece < before.size(); ++piece) {
        beyond(frames[i][piece], before[piece], 1);
        beyond(before[piece], frames[i][piece], -1);
      }
      CountStep();
      finish(i);
    }
  }

  // kNoRow for NULL.
  std::vector<RowIndex> of_row;
  std::vector<RowIndex> row_of;
};

// How often each rank is in the frame, as a Fenwick tree.
class RankCounts {
 public:
  explicit RankCounts(size_t ranks) : sums_(std::bit_ceil(ranks + 1)) {}

  void operator()(size_t rank, int change) {
    total_ += change;
    for (size_t at = rank + 1; at < sums_.size(); at += at & -at) sums_[at] += change;
  }

  size_t total() const { return total_; }

  // The rank of the value that has `position` values before it.
  size_t RankAt(size_t position) const {
    size_t rank = 0;
    for (size_t step = sums_.size() / 2; step > 0; step /= 2) {
      if (sums_[rank + step] <= position) position -= sums_[rank += step];
    }
    return rank;
  }

 private:
  std::vector<RowIndex> sums_;
  size_t total_ = 0;
};

}  // namespace

FrameKernel SlidingDistinctCount() {
  return [](const Vector& values, Frames frames) {
    const Ranks ranks(values);
    std::vector<RowIndex> counts(ranks.row_of.size());
    Vector results = Vector::Uninitialized(PhysicalType::kInt64, frames.size());
    int64_t distinct = 0;
    ranks.Slide(
        frames,
        [&](size_t rank, int change) {
          distinct += (counts[rank] == 0 ? 1 : 0);
          distinct -= (counts[rank] += change) == 0 ? 1 : 0;
        },
        [&](size_t frame) { results.mutable_values<int64_t>()[frame] = distinct; });
    return results;
  };
}

// A tournament: each node of the tree has the more frequent of its children's ranks.
FrameKernel SlidingMode(bool descending) {
  return [descending](const Vector& values, Frames frames) {
    const Ranks ranks(values);
    const size_t leaves = std::bit_ceil(ranks.row_of.size() + 1);
    std::vector<RowIndex> counts(leaves), winners(2 * leaves), rows(frames.size());
    const auto play = [&](size_t node) {
      const RowIndex left = winners[2 * node], right = winners[(2 * node) + 1];
      const bool right_wins =
          counts[right] == counts[left] ? descending : counts[right] > counts[left];
      winners[node] = right_wins ? right : left;
    };
    for (size_t rank = 0; rank < leaves; ++rank) winners[leaves + rank] = rank;
    for (size_t node = leaves - 1; node > 0; --node) play(node);
    ranks.Slide(
        frames,
        [&](size_t rank, int change) {
          counts[rank] += change;
          for (size_t node = (leaves + rank) / 2; node > 0; node /= 2) play(node);
        },
        [&](size_t frame) {
          rows[frame] = counts[winners[1]] > 0 ? ranks.row_of[winners[1]] : kNoRow;
        });
    return TakeOrNull(values, rows);
  };
}

FrameKernel SlidingDiscreteQuantile(const Quantile& quantile) {
  return [quantile](const Vector& values, Frames frames) {
    const Ranks ranks(values);
    RankCounts counts(ranks.row_of.size());
    std::vector<RowIndex> rows(frames.size(), kNoRow);
    ranks.Slide(frames, std::ref(counts), [&](size_t frame) {
      if (counts.total() > 0)
        rows[frame] = ranks.row_of[counts.RankAt(quantile.Discrete(counts.total()))];
    });
    return TakeOrNull(values, rows);
  };
}

FrameKernel SlidingContinuousQuantile(const Quantile& quantile, Int128 unit) {
  return [quantile, unit](const Vector& values, Frames frames) {
    const Ranks ranks(values);
    RankCounts counts(ranks.row_of.size());
    Vector results = Vector::Allocate(PhysicalType::kDouble, frames.size());
    const auto row_at = [&](size_t position) { return ranks.row_of[counts.RankAt(position)]; };
    const auto integer_at = [&](RowIndex row) {
      return values.type() == PhysicalType::kInt64 ? values.At<int64_t>(row)
                                                   : values.At<Int128>(row);
    };
    ranks.Slide(frames, std::ref(counts), [&](size_t frame) {
      if (counts.total() == 0) {
        results.SetNull(frame);
        return;
      }
      const Quantile::Place place = quantile.Continuous(counts.total());
      const RowIndex below = row_at(place.below);
      const RowIndex above = place.weight == 0 ? below : row_at(place.below + 1);
      results.mutable_values<double>()[frame] =
          values.type() == PhysicalType::kDouble
              ? quantile.Interpolate(place, values.At<double>(below), values.At<double>(above))
              : quantile.Interpolate(place, integer_at(below), integer_at(above), unit);
    });
    return results;
  };
}

}  // namespace bowstring
