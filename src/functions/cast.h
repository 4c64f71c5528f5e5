// Converting values between types.
#pragma once

#include <cstdint>
#include <string>

#include "functions/function.h"

namespace bowstring {

enum class CastMode : uint8_t {
  kStrict,  // CAST: a value that does not convert is an error.
  kTry,     // TRY_CAST: it becomes NULL.
};

// A scalar function of one argument, between canonical types. Fails with type_mismatch if no
// value could convert.
Result<FunctionPtr> BindCast(const TypePtr& from, const TypePtr& to, CastMode mode,
                             const BindContext& context);

// The same at once, for a vector in any encoding.
Result<Vector> CastVector(const Vector& vector, const TypePtr& from, const TypePtr& to,
                          const BindContext& context);

Result<Value> CastValue(const Value& value, const TypePtr& to, const BindContext& context);

// The value as a SQL literal, for labels, plans and messages: 1.50, 'it''s', DATE '2020-01-01'.
std::string LiteralText(const Value& value);

}  // namespace bowstring
