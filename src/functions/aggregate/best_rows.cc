#include "functions/aggregate/best_rows.h"

#include <algorithm>
#include <array>
#include <functional>

#include "common/collections.h"

namespace bowstring {

BestRows::BestRows(std::vector<LogicalType> types, Rule rule)
    : types_(std::move(types)), rule_(std::move(rule)) {
  StartColumns();
}

std::vector<RowIndex> BestRows::FindWinners(std::span<const Vector> columns, Selection rows,
                                            Selection groups, const auto& beats) {
  std::vector<const uint8_t*> required;
  for (const Vector& column :
       columns.first(rule_.required_columns).subspan(rule_.takes_null_value ? 1 : 0)) {
    if (column.validity() != nullptr) required.push_back(column.validity());
  }
  const size_t held = kept_[0].size();
  std::vector<RowIndex> winners;
  for (size_t i = 0; i < rows.size(); ++i) {
    const RowIndex row = rows[i];
    const auto is_null = [&](const uint8_t* valid) { return valid[row] == 0; };
    if (row == kNoRow || std::ranges::any_of(required, is_null)) continue;
    RowIndex& best = best_[groups[i]];
    if (best != kNoRow && best >= held) {
      RowIndex& winner = winners[best - held];
      if (beats(row, false, winner)) winner = row;
    } else if (best == kNoRow || beats(row, true, best)) {
      has_beaten_rows_ |= best != kNoRow;
      best = held + winners.size();
      winners.push_back(row);
    }
  }
  return winners;
}

void BestRows::Offer(std::span<const Vector> columns, Selection rows, Selection groups) {
  constexpr size_t kWorthDropping = 64 << 10;
  columns = columns.first(kept_.size());
  const std::vector<Vector> held = this->columns();
  const size_t key = columns.size() - rule_.order.size();
  const auto in_general = [&](size_t row, bool is_held, size_t other) {
    return Beats(columns, row, is_held ? held : columns, other);
  };
  std::vector<RowIndex> winners;
  if (rule_.order.empty()) {
    winners =
        FindWinners(columns, rows, groups, [&](size_t, bool, size_t) { return rule_.takes_last; });
  } else if (!IsScalar(columns[key].type()) ||
             (key >= rule_.required_columns && (columns[key].validity() || held[key].validity()))) {
    winners = FindWinners(columns, rows, groups, in_general);
  } else {
    // The first key has no NULLs to mind, and mostly decides.
    VisitScalarType(columns[key].type(), [&]<typename T>() {
      const std::array values = {columns[key].values<T>(), held[key].values<T>()};
      const bool wants_greater = rule_.order[0].descending != rule_.takes_last;
      winners = FindWinners(columns, rows, groups, [&](size_t row, bool is_held, size_t other) {
        const T &own = values[0][row], &rival = values[is_held][other];
        return SqlEqual(own, rival) ? in_general(row, is_held, other)
                                    : SqlLess(rival, own) == wants_greater;
      });
    });
  }
  for (size_t i = 0; i < kept_.size(); ++i) kept_[i].Append(columns[i], winners);
  if (has_beaten_rows_ && bytes() > (2 * bytes_after_dropping_) + kWorthDropping) DropBeatenRows();
}

void BestRows::Merge(const BestRows& other, Selection from, Selection to) {
  const std::vector<Vector> offered = other.columns();
  if (&other != this) {
    Offer(offered, Map(from, [&](RowIndex group) { return other.best_[group]; }), to);
    return;
  }
  for (size_t i = 0; i < from.size(); ++i) {
    const RowIndex row = best_[from[i]];
    RowIndex& best = best_[to[i]];
    if (row != kNoRow && (best == kNoRow || Beats(offered, row, offered, best))) best = row;
  }
}

std::vector<Vector> BestRows::columns() const {
  return Map(kept_, std::mem_fn(&ColumnBuilder::View));
}

size_t BestRows::bytes() const {
  size_t bytes = best_.capacity() * sizeof(RowIndex);
  for (const ColumnBuilder& column : kept_) bytes += column.bytes();
  return bytes;
}

bool BestRows::Beats(std::span<const Vector> columns, size_t row, std::span<const Vector> held,
                     size_t held_row) const {
  size_t key = columns.size() - rule_.order.size();
  for (const SortOrder order : rule_.order) {
    if (const int sign = CompareInOrder(order, columns[key], row, held[key], held_row))
      return (sign > 0) == rule_.takes_last;
    ++key;
  }
  return rule_.takes_last;
}

void BestRows::StartColumns() {
  kept_ = Map(types_, [](const LogicalType& type) { return ColumnBuilder(type); });
}

void BestRows::DropBeatenRows() {
  const std::vector<Vector> old = columns();
  std::vector<RowIndex> rows;
  for (RowIndex& best : best_) {
    if (best != kNoRow) rows.push_back(std::exchange(best, rows.size()));
  }
  StartColumns();
  for (size_t i = 0; i < kept_.size(); ++i) kept_[i].Append(old[i], rows);
  has_beaten_rows_ = false;
  bytes_after_dropping_ = bytes();
}

}  // namespace bowstring
