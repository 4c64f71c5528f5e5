#pragma once

#include <cstdint>
#include <string_view>

#include <arrow/result.h>

#include "bowstring/export.h"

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

/// \brief The format named `json`, `openlineage`, `dot` or `html`.
BOWSTRING_API arrow::Result<LineageFormat> ParseLineageFormat(std::string_view name);

}  // namespace bowstring
