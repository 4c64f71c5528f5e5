// The standard's interval literals, such as '1-2' YEAR TO MONTH and '3 04:05' DAY TO MINUTE.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace bowstring {

// The position of a word in lower case among YEAR, MONTH, DAY, HOUR, MINUTE and SECOND.
std::optional<size_t> IntervalField(std::string_view word);

// Whether `first` TO `last` is allowed.
bool IsFieldRange(size_t first, size_t last);

// Spells out the fields from `first` to `last`, so that '1-2' becomes '1 year 2 month'. As in
// PostgreSQL, one number alone is of the last field, and the days have a sign of their own.
std::optional<std::string> SpellFields(std::string_view text, size_t first, size_t last);

}  // namespace bowstring
