// pandas stores a Period as a count of months, days or the like since 1970, which would pass for
// a plain number.
#pragma once

#include <string>

#include "formats/file_set.h"

namespace bowstring {

// At any depth.
bool HoldsPeriods(const arrow::Field& field);

// Fails if the file's column holds any, unless the user has asked for the counts.
Status CheckNoPeriods(const arrow::Field& field, const std::string& file,
                      const DeclaredColumns& declared);

}  // namespace bowstring
