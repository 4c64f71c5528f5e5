// The median absolute deviation.
#pragma once

#include "functions/function.h"

namespace bowstring {

// Of doubles, or of exact numbers or times that are held in 64 or 128 bits.
BoundFunction MedianDeviation(const LogicalType& type);

}  // namespace bowstring
