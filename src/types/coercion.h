// Which types convert without being asked to:
//
//   NULL                      any type
//   integer                   a wider integer, a decimal that holds it, DOUBLE
//   decimal                   a decimal that holds it, DOUBLE
//   REAL                      DOUBLE
//   DATE                      any timestamp
//   timestamp, TIME           a finer unit; a timestamp also gains a zone
//   list, map, struct          element by element, field by field
//
// Literals convert more freely, as functions/coercion.h says.
#pragma once

#include <optional>
#include <vector>

#include "types/logical_type.h"

namespace bowstring {

// The narrowest type that both convert to, if there is one.
std::optional<LogicalType> CommonSupertype(const LogicalType& a, const LogicalType& b);

// For each field of the struct `to`, the field of `from` that it takes: the one of its name, or,
// for the fields of row(...), which have none, the one in its place. Nothing unless all pair up.
std::optional<std::vector<int>> MatchStructFields(const LogicalType& from, const LogicalType& to);

}  // namespace bowstring
