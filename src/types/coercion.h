// Which types convert without being asked to:
//
//   NULL                      any type
//   integer                   a wider integer, a decimal that holds it, DOUBLE
//   decimal                   a decimal that holds it, DOUBLE; without places, HUGEINT
//   REAL                      DOUBLE
//   DATE                      any timestamp
//   timestamp, TIME, DURATION a finer unit; a timestamp also gains a zone
//   ENUM                      an ENUM that has its labels in the same order
//   list, map, struct         element by element, field by field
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

// For each field of the struct `to`, the field of `from` that it takes: the one of its name, or,
// for the fields of row(...), which have none, the one in its place. Nothing unless all pair up.
std::optional<std::vector<int>> MatchStructFields(const LogicalType& from, const LogicalType& to);

}  // namespace bowstring
