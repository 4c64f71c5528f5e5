// Which types convert without being asked to:
//
//   NULL                      any type
//   integer                   a wider integer, a decimal that holds it, DOUBLE
//   decimal                   a decimal that holds it, DOUBLE; without places, HUGEINT
//   REAL                      DOUBLE
//   DATE                      any timestamp
//   timestamp, TIME, DURATION a finer unit; a timestamp also gains a zone
//   ENUM                      an ENUM that has its labels in the same order
//   list, map                 element by element; a list of a fixed size also to one of any size
//   struct                    field by field, to one that has all of its fields
//   any type                  the supertype in its definition, as JSON to VARCHAR
//
// A wide decimal never becomes a DOUBLE unasked, as that would lose most of its digits.
// Literals convert more freely, as functions/coercion.h says.
#pragma once

#include <optional>
#include <vector>

#include "types/logical_type.h"

namespace bowstring {

// The narrowest type that both convert to, if there is one.
std::optional<LogicalType> CommonSupertype(const LogicalType& a, const LogicalType& b);

// The decimal that holds two exact numbers, even if it has to be wide.
LogicalType CommonDecimal(const LogicalType& a, const LogicalType& b);

// The type with lists of any size in place of those of a fixed size, at every depth.
LogicalType WithoutArraySizes(const LogicalType& type);

// For each field of the struct `to`, the field of `from` that it takes, or -1: the one of its name,
// or, for the fields of row(...), which have none, the one in its place. Nothing if a name could
// mean several fields, or if a row has another number of fields.
std::optional<std::vector<int>> MatchStructFields(const LogicalType& from, const LogicalType& to);

}  // namespace bowstring
