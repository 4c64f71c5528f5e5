// For each name in a project, the files that have to do with it and what each does on the whole.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tools/project/order.h"

namespace bowstring {

struct Touch {
  enum class Role : uint8_t { kClear, kCreate, kReplace, kAppend, kChange, kRead, kDrop };
  // The input's group, and its place in that. Files whose order is left to us share one position.
  using Position = std::pair<size_t, size_t>;
  static constexpr size_t kAnywhere = SIZE_MAX;

  size_t input = 0;
  Position position{};
  Role role = Role::kRead;
  // The first mention, and the part of the input that has it.
  const Mention* mention = nullptr;
  const Footprint* file = nullptr;
  // Whether the name must exist before the input runs.
  bool needs = false;
  // Whether it need not, and exists afterwards.
  bool provides = false;

  bool is_loose() const { return position.second == kAnywhere; }
  bool is_change() const { return role == Role::kAppend || role == Role::kChange; }
};

struct TouchedName {
  // One for each input, in their order.
  std::vector<Touch> touches;
  // For a view or a macro: the names that its body uses.
  std::vector<size_t> body;
};

// A read of a glob or a folder counts as one of each written file that it matches.
std::vector<TouchedName> FindTouches(std::span<const OrderInput> inputs);

}  // namespace bowstring
