// The single values in manifests: the bounds of columns, and the values of partitions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lake/iceberg/avro_value.h"
#include "vector/value.h"

namespace bowstring::iceberg {

// Both take a value that was written before its column was promoted to `type`.
//
// Nothing if the bytes are no value of the type.
std::optional<Value> DecodeBound(std::string_view bytes, const LogicalType& type);
// Throws Malformed if it is no value of the type.
Value DecodePartitionValue(const AvroValue& value, const LogicalType& type);

// Equal for two partition tuples of one spec exactly if their values are, whether or not a column
// was promoted between the two.
std::string PartitionKey(const AvroValue& tuple);

// Nothing if the type, which is held as an integer, has too few bits.
std::optional<Value> IntegerValue(Int128 number, const LogicalType& type);

// A decimal's digits in big-endian two's complement, in as few bytes as hold them.
std::string EncodeUnscaled(Int128 unscaled);

}  // namespace bowstring::iceberg
