// The ways in which one column bears on another, under OpenLineage's names.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace bowstring {

enum class Influence : uint8_t {
  // The direct ones, from the least change to the most.
  kIdentity,
  kTransformation,
  kAggregation,
  // The indirect ones.
  kJoin,
  kFilter,
  kGroupBy,
  kSort,
  kWindow,
  kConditional,
};

inline constexpr std::array<std::string_view, 9> kInfluenceNames = {
    "identity", "transformation", "aggregation", "join",       "filter",
    "group_by", "sort",           "window",      "conditional"};

// A set of them, with a bit for each.
using Influences = uint16_t;

constexpr Influences BitOf(Influence kind) { return 1U << static_cast<unsigned>(kind); }

inline constexpr Influences kAnyInfluence = (1U << kInfluenceNames.size()) - 1;
inline constexpr Influences kDirectInfluences = BitOf(Influence::kJoin) - 1;
inline constexpr Influences kIndirectInfluences = kAnyInfluence - kDirectInfluences;

}  // namespace bowstring
