#include "execution/join/bound_words.h"

#include <algorithm>
#include <atomic>

#include "execution/sort/sort_rows.h"
#include "functions/aggregate/order_words.h"
#include "runtime/parallel.h"
#include "vector/take.h"

namespace bowstring {
namespace {

constexpr uint64_t kUnreachable = UINT64_MAX;
constexpr uint64_t kGreatestWord = kUnreachable - 1;

}  // namespace

Result<Buffer> BoundWords::Build(const JoinBound& bound, const Vector& values, Selection order,
                                 const TaskContext& query) {
  is_right_below_ = bound.is_right_below;
  is_strict_ = bound.is_strict;
  const size_t step = 8 * query.batch_size();
  Vector numbers = values;
  if (!HasOrderKey(values.type())) {
    values_ = values;
    const SortOrder rising{is_right_below_, true};
    ASSIGN_OR_RETURN(sorted_, SortRows({&values, 1}, {&rising, 1}, query));
    numbers = Vector::Uninitialized(PhysicalType::kUInt64, values.size());
    numbers.AddNullsOf(values);
    RETURN_IF_ERROR(InParallelSteps(query, sorted_.size(), step, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) numbers.mutable_values<uint64_t>()[sorted_[i]] = i + 1;
    }));
  }
  Buffer buffer = Buffer::Of<uint64_t>(order.size());
  std::atomic<bool> is_exact = true;
  RETURN_IF_ERROR(InParallelSteps(query, order.size(), step, [&](size_t begin, size_t end) {
    const Selection rows = order.subspan(begin, end - begin);
    uint64_t* words = buffer.as<uint64_t>() + begin;
    LoadOrderWords(numbers, rows, 0, is_right_below_ && sorted_.empty(), words);
    bool is_extreme = false;
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool is_null = numbers.IsNull(rows[i]);
      is_extreme |= !is_null && (words[i] < kLeastThreshold || words[i] >= kGreatestWord);
      words[i] = is_null ? 0 : std::clamp(words[i], kLeastThreshold, kGreatestWord);
    }
    if (is_extreme) is_exact = false;
  }));
  is_exact_ = is_exact;
  return buffer;
}

void BoundWords::FindThresholds(const Vector& left, Selection rows, uint64_t* thresholds) const {
  const Vector flat = Flatten(left);
  if (sorted_.empty()) {
    LoadOrderWords(flat, AllRows(flat.size()), 0, is_right_below_, thresholds);
    const uint64_t more = is_strict_ ? 1 : 0;
    for (const RowIndex row : rows)
      thresholds[row] =
          std::max(std::min(thresholds[row], kGreatestWord - more) + more, kLeastThreshold);
  } else {
    for (const RowIndex row : rows) {
      const auto first = std::ranges::partition_point(sorted_, [&](RowIndex right) {
        if (values_.IsNull(right)) return true;
        const int order = CompareRows(values_, right, flat, row);
        return order == 0 ? is_strict_ : (order < 0) != is_right_below_;
      });
      thresholds[row] = first - sorted_.begin() + 1;
    }
  }
  if (flat.validity() == nullptr) return;
  for (const RowIndex row : rows)
    thresholds[row] = flat.IsNull(row) ? kUnreachable : thresholds[row];
}

}  // namespace bowstring
