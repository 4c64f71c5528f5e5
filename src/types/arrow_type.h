// Between SQL types and Arrow's. LogicalType::Of reads these layouts as one type each:
//
//   large_utf8, utf8_view -> VARCHAR       large, view and fixed-size binary -> BLOB
//   decimal32, decimal64  -> DECIMAL       large, view and fixed-size list   -> a list
//   float16 -> REAL      date64 -> DATE    time32 -> TIME
//   dictionary, run-end encoding and unknown extension types -> the type of their values
#pragma once

#include "types/logical_type.h"

namespace bowstring {

// The type that a dictionary, a run-end encoding or an extension type wraps, or null.
ArrowType WrappedType(const arrow::DataType& type);

// The type in which a column of the declared type leaves the engine: the same, unless it is or
// holds a layout that computed rows may not fit, such as a dictionary with narrow indices.
ArrowType OutputType(const ArrowType& declared);

}  // namespace bowstring
