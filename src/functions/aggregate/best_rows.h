// The row of each group that comes first, or last, in some order.
#pragma once

#include <span>
#include <vector>

#include "functions/aggregate/accumulator.h"
#include "vector/column_builder.h"

namespace bowstring {

class BestRows {
 public:
  struct Rule {
    // Of the last columns. Rows that tie are in the order that they were offered.
    std::vector<SortOrder> order;
    bool takes_last = false;
    // A row is passed over if one of this many first columns is NULL.
    size_t required_columns = 0;
    // Whether the very first is exempt from that.
    bool takes_null_value = false;
  };

  BestRows(std::vector<LogicalType> types, Rule rule);

  void Resize(size_t groups) { best_.resize(groups, kNoRow); }

  // Offers rows[i] to groups[i], unless it is kNoRow. The columns are flat.
  void Offer(std::span<const Vector> columns, Selection rows, Selection groups);
  // As Accumulator::Merge.
  void Merge(const BestRows& other, Selection from, Selection to);

  // For each group, its row of column(), or kNoRow.
  Selection best() const { return best_; }
  Vector column(size_t index) const { return kept_[index].View(); }
  std::vector<Vector> columns() const;
  const std::vector<LogicalType>& types() const { return types_; }

  size_t bytes() const;

 private:
  // The offered rows that are their group's best once all have been, so that only those are copied.
  // Calls beats(row, whether the rival is kept already, the rival's row).
  std::vector<RowIndex> FindWinners(std::span<const Vector> columns, Selection rows,
                                    Selection groups, const auto& beats);
  bool Beats(std::span<const Vector> columns, size_t row, std::span<const Vector> held,
             size_t held_row) const;
  void StartColumns();
  void DropBeatenRows();

  std::vector<LogicalType> types_;
  Rule rule_;
  std::vector<ColumnBuilder> kept_;
  std::vector<RowIndex> best_;
  bool has_beaten_rows_ = false;
  size_t bytes_after_dropping_ = 0;
};

}  // namespace bowstring
