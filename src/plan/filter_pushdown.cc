#include "plan/filter_pushdown.h"

namespace bowstring {

std::optional<ColumnId> SourceOfColumn(ColumnId id, const std::vector<Computed>& columns) {
  for (const Computed& column : columns) {
    const auto* source = column.expr->As<expr::Column>();
    if (source != nullptr && column.field.id() == id) return source->id;
  }
  return std::nullopt;
}

std::vector<ColumnId> FilteredJoinColumns(ColumnId id, const PlanNode& node, size_t side) {
  const plan::Join& join = *node.As<plan::Join>();
  std::vector<ColumnId> columns;
  if (node.input(side)->schema().IndexOf(id) >= 0) {
    // Dropping a row of a padded side would not drop its partners, but pad them.
    if (!(side == 0 ? join.pads_left() : join.pads_right())) columns.push_back(id);
    return columns;
  }
  if (!join.drops_unmatched_left() || !join.drops_unmatched_right()) return columns;
  for (const plan::JoinKey& key : join.keys) {
    const auto* own = (side == 0 ? key.left : key.right)->As<expr::Column>();
    const auto* other = (side == 0 ? key.right : key.left)->As<expr::Column>();
    if (own != nullptr && other != nullptr && other->id == id) columns.push_back(own->id);
  }
  return columns;
}

}  // namespace bowstring
