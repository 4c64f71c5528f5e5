// What makes a list of entries a map.
#pragma once

#include "functions/cast.h"

namespace bowstring {

// `maps` is flat. One with a key that is NULL or repeated is an error, or with kTry becomes NULL.
Result<Vector> WithCheckedKeys(Vector maps, const LogicalType& type, CastMode mode);

// `keys` are of the type's keys.
Status RepeatedKey(const LogicalType& type, const Vector& keys, size_t row);

}  // namespace bowstring
