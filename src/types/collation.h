// Text that compares by a collation, such as VARCHAR COLLATE NOCASE.
//
// Its values are held as they were written, so their bytes do not compare as the type does. The
// type is therefore not comparable, and whatever compares or groups it must take its key first: see
// plan/collation.h. Anything that does not is refused.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "types/logical_type.h"

namespace bowstring {

// The bits of LogicalType::collation(). With none, the collation is BINARY.
inline constexpr uint8_t kIgnoresCase = 1;
inline constexpr uint8_t kIgnoresAccents = 2;
inline constexpr uint8_t kComposes = 4;

// In the metadata of a field that leaves the engine as plain text.
inline constexpr const char* kCollationKey = "bowstring.collation";

inline bool IsCollated(const LogicalType& type) { return type.id() == TypeId::kCollatedText; }

// Such as NOCASE.NOACCENT.
std::string CollationName(const LogicalType& type);

// The type for such a name, in any case.
std::optional<LogicalType> TextCollatedBy(std::string_view name);

}  // namespace bowstring
