// The rows that a window call sees, as in ROWS BETWEEN 1 PRECEDING AND CURRENT ROW.
#pragma once

#include <cstdint>

namespace bowstring {

struct FrameBound {
  enum class Kind : uint8_t {
    kUnboundedPreceding,
    kPreceding,
    kCurrentRow,
    kFollowing,
    kUnboundedFollowing,
  };
  Kind kind = Kind::kCurrentRow;
  // For kPreceding and kFollowing in ROWS and GROUPS frames.
  int64_t offset = 0;
  // Whether the offset is not a constant. Each row then has its own, and `offset` is not used.
  bool varies = false;

  bool has_offset() const { return kind == Kind::kPreceding || kind == Kind::kFollowing; }
  bool operator==(const FrameBound&) const = default;
};

struct WindowFrame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  enum class Exclusion : uint8_t { kNoOthers, kCurrentRow, kGroup, kTies };
  Unit unit = Unit::kRange;
  FrameBound start{FrameBound::Kind::kUnboundedPreceding};
  FrameBound end;
  Exclusion exclusion = Exclusion::kNoOthers;

  bool operator==(const WindowFrame&) const = default;
};

}  // namespace bowstring
