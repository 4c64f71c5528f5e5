#include "runtime/profile.h"

#include <utility>

namespace bowstring {
namespace {

thread_local NodeProfile* current = nullptr;
thread_local std::chrono::steady_clock::time_point since;

}  // namespace

NodeProfile* Charge::Current() { return current; }

NodeProfile* Charge::SwitchTo(NodeProfile* profile) {
  if (profile == current) return current;
  const auto now = std::chrono::steady_clock::now();
  if (current != nullptr) current->nanoseconds += std::chrono::nanoseconds(now - since).count();
  since = now;
  return std::exchange(current, profile);
}

}  // namespace bowstring
