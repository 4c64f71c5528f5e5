// Handing a date to CAST, for a column whose type the user has declared.
#pragma once

#include <string>

#include "formats/text/dates.h"
#include "types/logical_type.h"

namespace bowstring {

bool IsDated(const LogicalType& type);

// A text that casts to `declared`. As in CAST, a type without a zone ignores the date's.
std::string CastableText(const WrittenDate& date, const LogicalType& declared);

}  // namespace bowstring
