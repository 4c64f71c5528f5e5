// SIMD kernels that turn tests into selections. `out` needs room for `size` rows and
// Buffer::kPadding bytes more, so take it from a SelectionBuffer. Each returns how many rows it
// wrote.
#pragma once

#include <cstdint>

#include "vector/vector.h"

namespace bowstring {

// The rows whose byte is not zero, and those whose byte is.
size_t SelectNonZero(const uint8_t* bytes, size_t size, RowIndex* out);
size_t SelectZero(const uint8_t* bytes, size_t size, RowIndex* out);

// The rows of a boolean vector, in any encoding, that are true and not NULL.
size_t SelectTrue(const Vector& booleans, RowIndex* out);

// The rows with low <= value <= high. Requires low <= high.
size_t SelectBetween(const int32_t* values, size_t size, int32_t low, int32_t high, RowIndex* out);
size_t SelectBetween(const int64_t* values, size_t size, int64_t low, int64_t high, RowIndex* out);

bool HasNull(const Vector& vector);

}  // namespace bowstring
