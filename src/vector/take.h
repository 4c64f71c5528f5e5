// Picking and joining rows. Results share the bytes of long strings with their inputs.
#pragma once

#include <span>
#include <vector>

#include "vector/vector.h"

namespace bowstring {

// The given rows, in any order, repeats allowed. Constants and dictionaries stay so.
Vector Take(const Vector& vector, Selection rows);
Batch Take(const Batch& batch, Selection rows);

// As Take, with NULL where a row is kNoRow. The result is flat.
Vector TakeOrNull(const Vector& vector, Selection rows);

Vector Flatten(const Vector& vector);

// One flat vector of all rows of `parts`, of which there is at least one.
Vector Concatenate(std::span<const Vector> parts);

Batch Slice(const Batch& batch, size_t offset, size_t size);

// The columns at these positions.
Batch PickColumns(const Batch& batch, std::span<const size_t> positions);

// One field of a struct vector; NULL where the struct is.
Vector FieldOf(const Vector& structs, size_t field);

// Rows 0 to size - 1.
std::vector<RowIndex> AllRows(size_t size);
// Rows `first` to first + count - 1.
std::vector<RowIndex> RowsFrom(size_t first, size_t count);

}  // namespace bowstring
