// Reading documents as values of a SQL type.
#pragma once

#include "functions/convert/conversion.h"

namespace bowstring::json {

enum class Strictness : uint8_t {
  kCast,             // Whatever does not fit is an error, as is a key that no field has.
  kTryCast,          // It is NULL, and so is text that is not JSON.
  kTransformStrict,  // As kCast, but keys that no field has are passed over.
  kTransform,        // As kTryCast, but text that is not JSON is an error.
};

// The converter takes JSON or VARCHAR, flat or constant.
Result<Converter> MakeReader(const LogicalType& type, Strictness strictness,
                             const BindContext& context);

}  // namespace bowstring::json
