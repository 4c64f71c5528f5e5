// Writing values as text.
#pragma once

#include <string>

#include "common/time_zone.h"
#include "vector/vector.h"

namespace bowstring {

// Appends one row as CAST to VARCHAR writes it, or NULL. `type` is canonical.
void AppendText(const Vector& vector, size_t row, const TypePtr& type, const TimeZone& zone,
                std::string* out);

// 0099 or -0044, and 2024-01-31 for a day since 1970.
std::string YearText(int64_t year);
std::string DateText(int64_t days);

// +01 or -03:30.
std::string OffsetText(int64_t seconds);

}  // namespace bowstring
