#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace bowstring {

/// \brief Names and keywords, sorted and quoted as needed, to replace the bytes from `begin` on.
struct Completion {
  size_t begin = 0;
  std::vector<std::string> choices{};
};

}  // namespace bowstring
