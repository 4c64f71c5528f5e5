// The comparisons in a statement's text, by which fixes avoid joining a relation to itself.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bowstring/diagnostic.h"

namespace bowstring {

// A comparison in which both sides have qualifiers, and all are the same.
struct OneSided {
  // As in `a.id = a.id`, and unlike `a.boss = a.id`.
  bool has_equal_sides;
  std::string qualifier;
  // Where the qualifier stands on the right.
  std::vector<Span> right;
};

// In order. Those such as `a.start < a.stop` are left out, as they are mostly meant.
std::vector<OneSided> OneSidedComparisons(std::string_view statement);

}  // namespace bowstring
