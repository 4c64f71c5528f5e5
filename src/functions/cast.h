// Converting values between types.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "functions/function.h"

namespace bowstring {

enum class CastMode : uint8_t {
  kStrict,  // CAST: a value that does not convert is an error.
  kTry,     // TRY_CAST: it becomes NULL.
};

// A scalar function of one argument, between canonical types. Fails with type_mismatch if no
// value could convert.
Result<FunctionPtr> BindCast(const LogicalType& from, const LogicalType& to, CastMode mode,
                             const BindContext& context);

// The same at once, for a vector in any encoding.
Result<Vector> CastVector(const Vector& vector, const LogicalType& from, const LogicalType& to,
                          const BindContext& context);

Result<Value> CastValue(const Value& value, const LogicalType& to, const BindContext& context);

// The value as CAST to VARCHAR writes it in UTC, or NULL.
std::string ValueText(const Value& value);

// The value as a SQL literal, for labels, plans and messages: 1.50, 'it''s', DATE '2020-01-01'.
std::string LiteralText(const Value& value);

}  // namespace bowstring
