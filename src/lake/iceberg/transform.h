// Partition transforms, and what a partition's value says about the column that it was made from.
#pragma once

#include <cstdint>
#include <string_view>

#include "lake/iceberg/avro_value.h"
#include "plan/scan_spec.h"

namespace bowstring::iceberg {

struct Transform {
  enum class Kind : uint8_t {
    kUnknown,
    kVoid,
    kIdentity,
    kBucket,
    kTruncate,
    kYear,
    kMonth,
    kDay,
    kHour,
  };

  // One that is not known rules nothing out, as the specification asks.
  static Transform Parse(std::string_view text);

  // Whether a value of `type` that is transformed to `partition` may meet the constraint. Throws
  // Malformed.
  bool MayYield(const AvroValue& partition, const LogicalType& type,
                const ColumnConstraint& constraint) const;

  Kind kind = Kind::kUnknown;
  // The number of buckets, or the width to truncate to.
  int parameter = 0;
};

}  // namespace bowstring::iceberg
