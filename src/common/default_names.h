// Where a name without a catalog or a schema is looked up.
#pragma once

namespace bowstring {

inline constexpr const char* kDefaultCatalog = "bowstring";
inline constexpr const char* kDefaultSchema = "public";

}  // namespace bowstring
