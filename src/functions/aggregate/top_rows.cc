// Each group has a heap of its best rows so far, with the worst of them on top. A row that does not
// beat that one is never copied. The heaps hold positions in shared columns, from which beaten rows
// are dropped whenever those have doubled. Of rows that tie, the earlier one is better.
#include "functions/aggregate/top_rows.h"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "common/collections.h"
#include "functions/aggregate/grouped_rows.h"
#include "functions/vectorize.h"
#include "vector/column_builder.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// As CompareRows, for flat vectors and rows that are not NULL.
using KeyComparer = int (*)(const Vector& a, size_t a_row, const Vector& b, size_t b_row);

template <typename T>
int CompareKeysOf(const Vector& a, size_t a_row, const Vector& b, size_t b_row) {
  const T &x = a.values<T>()[a_row], &y = b.values<T>()[b_row];
  return SqlLess(x, y) ? -1 : static_cast<int>(SqlLess(y, x));
}

KeyComparer KeyComparerFor(PhysicalType type) {
  if (!IsScalar(type)) return CompareRows;
  return VisitScalarType(type, []<typename T>() -> KeyComparer { return CompareKeysOf<T>; });
}

class TopRows : public Accumulator {
 public:
  TopRows(std::vector<LogicalType> types, SortOrder order, TopNulls nulls)
      : types_(std::move(types)),
        key_(types_.size() - 2),
        descending_(order.descending),
        nulls_(nulls),
        compare_(KeyComparerFor(types_[key_].physical())) {
    StartColumns();
  }

  void Resize(size_t groups) override { heaps_.resize(groups); }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    // In steps, so that the first rows of a batch rule out most of the rest.
    constexpr size_t kRowsAtOnce = 1024;
    for (size_t begin = 0; begin < groups.size(); begin += kRowsAtOnce) {
      CountStep(kRowsAtOnce);
      RETURN_IF_ERROR(Offer(arguments.first(types_.size()), begin,
                            groups.subspan(begin, std::min(kRowsAtOnce, groups.size() - begin))));
    }
    return Status::OK();
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    if (&other != this) {
      const GroupedRows rows = static_cast<const TopRows&>(other).Gather(from);
      return Update(rows.columns, rows.Spread(to));
    }
    for (size_t i = 0; i < from.size(); ++i) {
      CountStep(heaps_[from[i]].size());
      for (const RowIndex row : heaps_[from[i]]) RETURN_IF_ERROR(Push(row, to[i]));
    }
    return Status::OK();
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    return Gather(RowsFrom(first, count)).ListsOf(0);
  }

  size_t bytes() const override {
    return ColumnBytes() + (heaps_.capacity() * sizeof(std::vector<RowIndex>)) +
           (2 * held_ * sizeof(RowIndex));
  }

  std::optional<LogicalType> state_type() const override { return GroupedRows::ListType(types_); }

  Result<Vector> ExportStates(size_t first, size_t count) const override {
    return Gather(RowsFrom(first, count)).ToLists();
  }

  Status ImportStates(const Vector& states, Selection groups) override {
    const GroupedRows rows = GroupedRows::FromLists(states);
    return Update(rows.columns, rows.Spread(groups));
  }

 private:
  // Negative if a's key is the better one.
  int Compare(const Vector& a, size_t a_row, size_t kept_row) const {
    const Vector& b = views_[key_];
    if (a.IsNull(a_row) || b.IsNull(kept_row)) return a.IsNull(a_row) - b.IsNull(kept_row);
    return descending_ ? compare_(b, kept_row, a, a_row) : compare_(a, a_row, b, kept_row);
  }

  auto IsBetter() const {
    return [this](RowIndex a, RowIndex b) {
      CountStep();
      const int sign = Compare(views_[key_], a, b);
      return sign != 0 ? sign < 0 : a < b;
    };
  }

  int64_t LimitOf(RowIndex kept_row) const { return views_.back().values<int64_t>()[kept_row]; }

  Status Offer(std::span<const Vector> columns, size_t first, Selection groups) {
    constexpr size_t kWorthDropping = 64 << 10;
    const Vector& limits = columns.back();
    std::vector<RowIndex> rows;
    for (size_t row = first; row < first + groups.size(); ++row) {
      if (nulls_ == TopNulls::kSkipped && (columns[0].IsNull(row) || columns[key_].IsNull(row)))
        continue;
      const int64_t limit = limits.IsNull(row) ? 0 : limits.values<int64_t>()[row];
      if (limit <= 0)
        return Error(ErrorCode::kInvalidArgument, "n must be greater than zero").ToStatus();
      const std::vector<RowIndex>& heap = heaps_[groups[row - first]];
      const bool is_full = std::ssize(heap) == limit && LimitOf(heap[0]) == limit;
      if (!is_full || Compare(columns[key_], row, heap[0]) < 0) rows.push_back(row);
    }
    if (rows.empty()) return Status::OK();
    const size_t before = kept_[0].size();
    Append(columns, rows);
    for (size_t i = 0; i < rows.size(); ++i)
      RETURN_IF_ERROR(Push(before + i, groups[rows[i] - first]));
    if (ColumnBytes() > (2 * bytes_after_dropping_) + kWorthDropping + heaps_.size())
      DropBeatenRows();
    return Status::OK();
  }

  Status Push(RowIndex row, RowIndex group) {
    std::vector<RowIndex>& heap = heaps_[group];
    if (!heap.empty() && LimitOf(heap[0]) != LimitOf(row)) {
      return Error(ErrorCode::kInvalidArgument, "n must be the same in all rows of a group")
          .ToStatus();
    }
    if (std::ssize(heap) < LimitOf(row)) {
      heap.push_back(row);
      ++held_;
    } else if (IsBetter()(row, heap[0])) {
      std::pop_heap(heap.begin(), heap.end(), IsBetter());
      heap.back() = row;
    } else {
      return Status::OK();
    }
    std::push_heap(heap.begin(), heap.end(), IsBetter());
    return Status::OK();
  }

  // The best rows come first.
  GroupedRows Gather(Selection groups) const {
    GroupedRows grouped;
    std::vector<RowIndex> rows;
    for (const RowIndex group : groups) {
      const std::vector<RowIndex>& heap = heaps_[group];
      CheckElementCount(rows.size() + heap.size());
      CheckGrowth(rows, heap.size());
      grouped.groups.push_back(
          {static_cast<uint32_t>(rows.size()), static_cast<uint32_t>(heap.size())});
      Extend(&rows, heap);
      std::sort_heap(rows.end() - std::ssize(heap), rows.end(), IsBetter());
    }
    grouped.columns = Map(views_, [&](const Vector& column) { return Take(column, rows); });
    return grouped;
  }

  void StartColumns() {
    kept_ = Map(types_, [](const LogicalType& type) { return ColumnBuilder(type); });
    views_ = Map(kept_, std::mem_fn(&ColumnBuilder::View));
  }

  void Append(std::span<const Vector> columns, Selection rows) {
    for (size_t i = 0; i < kept_.size(); ++i) {
      kept_[i].Append(columns[i], rows);
      views_[i] = kept_[i].View();
    }
  }

  size_t ColumnBytes() const {
    size_t bytes = 0;
    for (const ColumnBuilder& column : kept_) bytes += column.bytes();
    return bytes;
  }

  // Keeps the rows in their order, which breaks ties.
  void DropBeatenRows() {
    std::vector<RowIndex> new_position(kept_[0].size(), kNoRow), rows;
    for (const std::vector<RowIndex>& heap : heaps_) {
      for (const RowIndex row : heap) new_position[row] = 0;
    }
    for (RowIndex row = 0; row < new_position.size(); ++row) {
      if (new_position[row] == kNoRow) continue;
      new_position[row] = rows.size();
      rows.push_back(row);
    }
    if (rows.size() < new_position.size()) {
      for (std::vector<RowIndex>& heap : heaps_) {
        for (RowIndex& row : heap) row = new_position[row];
      }
      const std::vector<Vector> old = views_;
      StartColumns();
      Append(old, rows);
    }
    bytes_after_dropping_ = ColumnBytes();
  }

  std::vector<LogicalType> types_;
  size_t key_;
  bool descending_;
  TopNulls nulls_;
  KeyComparer compare_;
  std::vector<ColumnBuilder> kept_;
  std::vector<Vector> views_;
  std::vector<std::vector<RowIndex>> heaps_;
  // The sum of the heaps' sizes.
  size_t held_ = 0;
  size_t bytes_after_dropping_ = 0;
};

}  // namespace

Result<BoundFunction> BindTopRows(const CallSite& call, SortOrder order, TopNulls nulls) {
  std::vector types = Map(call.arguments, [](const Argument& a) { return a.type; });
  types.back() = LogicalType::BigInt();
  if (!IsComparable(types[types.size() - 2])) return call.Mismatch();
  const auto make = [=] { return std::make_unique<TopRows>(types, order, nulls); };
  return call.Choose(std::array{MakeAggregate(types, LogicalType::List(types[0]), {make})});
}

}  // namespace bowstring
