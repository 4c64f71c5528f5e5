// Keeping rows. In flight, a few rows may hold on to a whole page, dictionary or join table.
#pragma once

#include "vector/vector.h"

namespace bowstring {

// What a vector's bookkeeping takes, however few rows it has.
inline constexpr size_t kBytesPerVector = 384;

// The same rows, holding on to little more than their own bytes.
Vector Compact(const Vector& vector);
Batch Compact(const Batch& batch);

// For a flat list vector, one whose elements are just those of its rows. Others stay as they are.
Vector WithoutUnusedElements(const Vector& flat);

// About how much memory compact rows take, even once they are made flat.
size_t EstimateBytes(const Vector& vector);
size_t EstimateBytes(const Batch& batch);

}  // namespace bowstring
