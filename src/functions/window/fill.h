// Linear interpolation of a column's missing values.
#pragma once

#include "functions/window/window_kernel.h"

namespace bowstring {

// Whether values of the type lie on a line, as numbers and times do.
bool CanInterpolate(const LogicalType& type);

// The one argument, of `type`, with its NULLs filled in. One stays if its key is NULL or not
// finite, if the partition has no value, or if the type cannot hold the result.
Result<Vector> Fill(const LogicalType& type, const WindowInput& input);

}  // namespace bowstring
