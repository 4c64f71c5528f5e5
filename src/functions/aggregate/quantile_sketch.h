// Quantiles of any number of rows in bounded memory.
#pragma once

#include <memory>

#include "functions/aggregate/accumulator.h"
#include "functions/aggregate/quantiles.h"

namespace bowstring {

// Its result is one of the values, whose rank is within 1% of the rows of that of the discrete
// quantile. It is the discrete quantile for fewer than 4,096 rows, and for the fractions 0 and 1.
// The method is not continuous, and the type is one for which HasQuantileSketch.
std::unique_ptr<Accumulator> MakeQuantileSketch(const Quantiles& quantiles);

bool HasQuantileSketch(PhysicalType type);

}  // namespace bowstring
