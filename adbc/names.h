// Names from callers, which are never SQL.
#pragma once

#include <string>
#include <string_view>

#include <bowstring/format.h>

namespace bowstring::adbc {

constexpr std::string_view kDefaultCatalog = "bowstring";
constexpr std::string_view kDefaultSchema = "public";

// An empty catalog or schema is the default one. All three parts are written, so that a schema
// cannot be taken for a catalog.
inline std::string TableName(std::string_view catalog, std::string_view schema,
                             std::string_view table) {
  return FormatName({std::string(catalog.empty() ? kDefaultCatalog : catalog),
                     std::string(schema.empty() ? kDefaultSchema : schema), std::string(table)});
}

}  // namespace bowstring::adbc
