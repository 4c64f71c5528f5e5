// Between SQL types and Arrow's. LogicalType::Of reads these layouts as one type each:
//
//   large_utf8, utf8_view -> VARCHAR       large, view and fixed-size binary -> BLOB
//   decimal32, decimal64  -> DECIMAL       large list, list view             -> a list
//   float16 -> REAL      date64 -> DATE    time32 -> TIME
//   dictionary, run-end encoding and unknown extension types -> the type of their values
#pragma once

#include <memory>

#include "types/logical_type.h"

namespace bowstring {

// The type that a dictionary, a run-end encoding or an extension type wraps, or null.
ArrowType WrappedType(const arrow::DataType& type);

// For a type that Arrow has no word for. It has the name in the type's definition. It is not
// registered, so other programs see the storage, with that name in the field's metadata.
ArrowType OwnExtension(const LogicalType& type, ArrowType storage);

// The type in which a column of the declared type leaves the engine: the same, unless it is or
// holds a layout that computed rows may not fit, such as a dictionary with narrow indices. An ENUM
// leaves as an ordered dictionary, whose field has the labels in its metadata.
ArrowType OutputType(const ArrowType& declared);
std::shared_ptr<arrow::Field> OutputField(const std::shared_ptr<arrow::Field>& declared);

// The type with these in place of its own fields, which are as many.
ArrowType WithFields(const ArrowType& nested, const arrow::FieldVector& fields);

}  // namespace bowstring
