#include "common/machine_memory.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include <unistd.h>

namespace bowstring {
namespace {

namespace fs = std::filesystem;

// A container often has its own group mounted as the top one, so a missing folder is no fault.
int64_t LeastOnTheWayDown(fs::path folder, const fs::path& group, const char* file) {
  int64_t least = INT64_MAX;
  for (const fs::path& step : group) {
    folder /= step.relative_path();
    if (int64_t limit = 0; std::ifstream(folder / file) >> limit) least = std::min(least, limit);
  }
  return least;
}

}  // namespace

int64_t PhysicalMemory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

int64_t ControlGroupMemory(const std::string& root) {
  const fs::path mount = fs::path(root) / "sys/fs/cgroup";
  int64_t least = INT64_MAX;
  std::ifstream groups(fs::path(root) / "proc/self/cgroup");
  // Version 2 has one line, "0::/path"; version 1 has one for each controller, "4:memory:/path".
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty()) least = std::min(least, LeastOnTheWayDown(mount, group, "memory.max"));
    if (controllers == "memory")
      least = std::min(least, LeastOnTheWayDown(mount / "memory", group, "memory.limit_in_bytes"));
  }
  return least;
}

}  // namespace bowstring
