#pragma once

#include <cstdint>

namespace bowstring {

/// \brief kSemi and kAnti keep the left rows that have a match, or none, and only left columns.
enum class JoinType : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };

enum class SetOperator : uint8_t { kUnion, kIntersect, kExcept };

}  // namespace bowstring
