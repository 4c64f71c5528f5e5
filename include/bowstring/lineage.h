#pragma once

#include <string>
#include <vector>

#include "bowstring/export.h"

namespace bowstring {

/// \brief A column of a table, of files or of a table function.
struct BOWSTRING_API SourceColumn {
  /// As SQL spells it, whatever its alias: `orders`, `sales."Q1 2024"`, `'data/a.csv'`, `f(1)`.
  /// Empty for data that has no name.
  std::string table;
  /// As declared, without quotes.
  std::string column;

  /// \brief Both, with quotes where they are needed: `orders."unit price"`.
  std::string ToString() const;

  auto operator<=>(const SourceColumn&) const = default;
};

/// \brief A result column, and the columns that its values come from, sorted and each once.
struct ColumnLineage {
  std::string name;
  std::vector<SourceColumn> sources;
};

}  // namespace bowstring
