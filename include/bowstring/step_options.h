#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bowstring/expr.h"
#include "bowstring/join_type.h"

namespace bowstring {

/// \brief Which rows `DataFrame::DropNulls` drops: those with a NULL in any column, or in all.
enum class NullsIn : uint8_t { kAny, kAll };

/// \brief How `DataFrame::JoinAsOf` finds a left row's nearest right row.
struct AsOfOptions {
  enum class Direction : uint8_t {
    kBackward,  ///< The last right row whose time is not after the left row's.
    kForward,   ///< The first right row whose time is not before it.
  };

  /// The time: a name that both sides have, which is merged as by USING, or else a column of each.
  std::string on{};
  std::optional<SelectItem> left_on{};
  std::optional<SelectItem> right_on{};
  /// Keys that must be equal, given in the same two ways.
  std::vector<std::string> by{};
  std::vector<SelectItem> by_left{};
  std::vector<SelectItem> by_right{};
  Direction direction = Direction::kBackward;
  bool allow_exact_matches = true;
  /// A constant number or interval. A row that is further away is no match.
  std::optional<Expr> tolerance{};
  /// kLeft or kInner.
  JoinType type = JoinType::kLeft;
};

struct PivotOptions {
  /// Each combination of these columns' values heads a column for each of `values`.
  std::vector<SelectItem> on{};
  /// Aggregates. With none, the rows are counted.
  std::vector<SelectItem> values{};
  /// What to group by. With none, the columns that `on` and `values` do not use.
  std::vector<SelectItem> index{};
  /// For each of `on`, the constants that head columns. Otherwise the step reads them from the
  /// rows.
  std::vector<std::vector<Expr>> on_values{};
};

struct UnpivotOptions {
  /// The columns that become rows. With none, those that are not in `index`.
  std::vector<SelectItem> on{};
  /// The columns that stay. With none, those that `on` does not use.
  std::vector<SelectItem> index{};
  std::string variable_name = "variable";
  std::string value_name = "value";
  bool keeps_nulls = true;
};

}  // namespace bowstring
