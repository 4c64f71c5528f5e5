// Where a name without a catalog or a schema is looked up.
#pragma once

namespace bowstring {

inline constexpr const char* kDefaultCatalog = "bowstring";
inline constexpr const char* kDefaultSchema = "public";

// DuckDB's names for them, which mean them where nothing else has that name.
inline constexpr const char* kDefaultCatalogAlias = "memory";
inline constexpr const char* kDefaultSchemaAlias = "main";

}  // namespace bowstring
