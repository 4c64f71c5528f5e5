#include "functions/map_keys.h"

#include <algorithm>
#include <numeric>

#include "runtime/steps.h"
#include "vector/compare.h"
#include "vector/take.h"

namespace bowstring {

Status RepeatedKey(const LogicalType& type, const Vector& keys, size_t row) {
  return Error(ErrorCode::kInvalidArgument, "a map has the key ",
               LiteralText(Value::FromRow(type.key(), keys, row)), " twice")
      .ToStatus();
}

Result<Vector> WithCheckedKeys(Vector maps, const LogicalType& type, CastMode mode) {
  const Vector keys = FieldOf(maps.children()[0], 0);
  const auto order = [&](RowIndex a, RowIndex b) {
    CountStep();
    return CompareRows(keys, a, keys, b);
  };
  std::vector<RowIndex> rows;
  for (size_t row = 0; row < maps.size(); ++row) {
    const ListRef entries = maps.values<ListRef>()[row];
    if (maps.IsNull(row) || entries.size == 0) continue;
    rows.resize(entries.size);
    std::iota(rows.begin(), rows.end(), entries.offset);
    std::ranges::sort(rows, [&](RowIndex a, RowIndex b) { return order(a, b) < 0; });
    const auto twin =
        std::ranges::adjacent_find(rows, [&](RowIndex a, RowIndex b) { return order(a, b) == 0; });
    const bool has_null = keys.IsNull(rows.back());
    if (twin == rows.end() && !has_null) continue;
    if (mode == CastMode::kTry) {
      maps.SetNull(row);
    } else if (has_null) {
      return Error(ErrorCode::kInvalidArgument, "a key of a map is NULL").ToStatus();
    } else {
      return RepeatedKey(type, keys, *twin);
    }
  }
  return maps;
}

}  // namespace bowstring
