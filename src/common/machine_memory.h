// How much memory this process could have.
#pragma once

#include <cstdint>
#include <string>

namespace bowstring {

int64_t PhysicalMemory();

// The least limit of this process's control group and of those above it, or INT64_MAX if there is
// none. `root` is the folder that holds proc and sys.
int64_t ControlGroupMemory(const std::string& root);

}  // namespace bowstring
