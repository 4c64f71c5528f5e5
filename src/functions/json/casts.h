// Converting whole columns to JSON.
#pragma once

#include "functions/convert/conversion.h"

namespace bowstring::json {

// As to_json does it: text becomes a string. The converter takes any encoding.
Converter MakeWriter(const LogicalType& type, CastMode mode);

}  // namespace bowstring::json
