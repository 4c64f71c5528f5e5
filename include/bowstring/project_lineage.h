#pragma once

#include <cstdint>

namespace bowstring {

/// \brief Which sources `Project::Lineage` lists.
enum class LineageScope : uint8_t {
  /// Those that a column's values come from.
  kDirect,
  /// Those too that only filter, join, group or sort its rows.
  kWithIndirect,
};

/// \brief How `Project::Lineage` writes the whole graph. docs/project-lineage.md describes each.
enum class LineageFormat : uint8_t { kJson, kOpenLineage, kDot, kHtml };

}  // namespace bowstring
