// Making a date from numbers.
#pragma once

#include <cstdint>

#include "functions/vectorize.h"

namespace bowstring {

// Fails with out_of_range if there is no such date.
Result<Date> MakeDate(int64_t year, int64_t month, int64_t day);

}  // namespace bowstring
