// The rows are sorted once, which gives each a rank of its own. A frame is then a range of the
// sequence of ranks, and every question is one of two: how many ranks in a range are below a given
// one, and which is the range's k-th smallest.
//
// A wavelet matrix answers both (Claude and Navarro, "The Wavelet Matrix", 2012). It has a level
// for each bit of the ranks, from the highest. A level holds that bit of every rank, and hands the
// ranks on with the zeros first, each side keeping its order. So those of a range that share a bit
// are a range of the next level, which counting the ones before its two ends finds.
#include "functions/window/sorted_frames.h"

#include <array>
#include <bit>
#include <utility>

#include "common/collections.h"
#include "runtime/steps.h"
#include "vector/compare.h"

namespace bowstring {
namespace {

RowIndex SizeOfFrame(const SubFrames& frame) {
  return frame[0].size() + frame[1].size() + frame[2].size();
}

}  // namespace

SortedFrames::SortedFrames(std::span<const Vector> keys, std::vector<RowIndex> order,
                           RowIndex first, const RankedBits* counted)
    : first_(first),
      counted_(counted),
      row_of_rank_(std::move(order)),
      rank_of_row_(row_of_rank_.size()) {
  const Selection sorted = row_of_rank_;
  const size_t size = sorted.size();
  std::vector<uint8_t> continues(size, 1);
  continues[0] = 0;
  for (const Vector& key : keys)
    MatchRows(key, sorted.first(size - 1), key, sorted.subspan(1), continues.data() + 1);
  peer_starts_.Append(Map(continues, [](uint8_t flag) -> uint8_t { return flag ^ 1; }));
  for (RowIndex rank = 0; rank < size; ++rank) rank_of_row_[sorted[rank]] = rank;

  std::vector<RowIndex> ranks;
  for (RowIndex row = 0; row < size; ++row) {
    if (counted_ == nullptr || (*counted_)[first_ + row]) ranks.push_back(rank_of_row_[row]);
  }
  std::vector<RowIndex> next(ranks.size());
  std::vector<uint8_t> bits(ranks.size());
  // Enough levels for `size` itself, which a count may be asked for.
  for (int shift = static_cast<int>(std::bit_width(size)); shift-- > 0; ranks.swap(next)) {
    CheckCancelled();
    for (size_t i = 0; i < ranks.size(); ++i) bits[i] = (ranks[i] >> shift) & 1;
    Level& level = levels_.emplace_back();
    level.ones.Append(bits);
    level.zeros = ranks.size() - level.ones.Rank(ranks.size());
    std::array<RowIndex, 2> ends = {0, level.zeros};
    for (size_t i = 0; i < ranks.size(); ++i) next[ends[bits[i]]++] = ranks[i];
  }
}

RowPlace SortedFrames::PlaceOf(RowIndex number, const SubFrames& frame) const {
  const SubFrames ranges = Locate(frame);
  const RowIndex rank = rank_of_row_[number - first_];
  const RowIndex group = peer_starts_.Rank(rank + 1);
  return {CountBelow(ranges, rank),
          {CountBelow(ranges, peer_starts_.Select(group - 1)),
           CountBelow(ranges, peer_starts_.Select(group))},
          SizeOfFrame(ranges)};
}

RowIndex SortedFrames::Nth(const SubFrames& frame, int64_t n) const {
  const SubFrames ranges = Locate(frame);
  return RowAt(ranges, n < 0 ? Int128{SizeOfFrame(ranges)} + n : n - 1);
}

RowIndex SortedFrames::Neighbour(RowIndex number, const SubFrames& frame, Int128 by) const {
  const SubFrames ranges = Locate(frame);
  const RowIndex rank = rank_of_row_[number - first_];
  return RowAt(ranges,
               by < 0 ? CountBelow(ranges, rank) + by : CountBelow(ranges, rank + 1) + by - 1);
}

RowRange SortedFrames::Level::Follow(RowRange range, bool bit) const {
  if (range.size() == 0) return {};
  const RowIndex begin = ones.Rank(range.begin), end = ones.Rank(range.end);
  return bit ? RowRange{zeros + begin, zeros + end}
             : RowRange{range.begin - begin, range.end - end};
}

SubFrames SortedFrames::Locate(SubFrames frame) const {
  CountStep(levels_.size());
  const auto index = [&](RowIndex number) {
    return counted_ != nullptr ? counted_->Rank(number) - counted_->Rank(first_) : number - first_;
  };
  for (RowRange& range : frame)
    range = range.size() > 0 ? RowRange{index(range.begin), index(range.end)} : RowRange();
  return frame;
}

RowIndex SortedFrames::CountBelow(const SubFrames& ranges, RowIndex rank) const {
  RowIndex count = 0;
  for (RowRange range : ranges) {
    for (size_t i = 0; i < levels_.size() && range.size() > 0; ++i) {
      const bool bit = ((rank >> (levels_.size() - 1 - i)) & 1) != 0;
      const RowRange alike = levels_[i].Follow(range, bit);
      if (bit) count += range.size() - alike.size();
      range = alike;
    }
  }
  return count;
}

RowIndex SortedFrames::RowAt(SubFrames ranges, Int128 position) const {
  if (position < 0 || position >= SizeOfFrame(ranges)) return kNoRow;
  RowIndex rank = 0;
  for (const Level& level : levels_) {
    SubFrames next;
    for (size_t i = 0; i < ranges.size(); ++i) next[i] = level.Follow(ranges[i], false);
    const bool bit = position >= SizeOfFrame(next);
    if (bit) position -= SizeOfFrame(next);
    for (size_t i = 0; bit && i < ranges.size(); ++i) next[i] = level.Follow(ranges[i], true);
    ranges = next;
    rank = (2 * rank) + (bit ? 1 : 0);
  }
  return first_ + row_of_rank_[rank];
}

}  // namespace bowstring
