#pragma once

#include <cstdint>

namespace bowstring {

// `(SELECT ...)`, `EXISTS (...)` and `x = ANY (...)`. IN is `= ANY`, and ALL is NOT ANY of the
// negated comparison.
enum class SubqueryKind : uint8_t { kScalar, kExists, kAny };

}  // namespace bowstring
