#include "runtime/profile.h"

#include <utility>

namespace bowstring {
namespace {

thread_local NodeProfile* timed = nullptr;
thread_local std::chrono::steady_clock::time_point since;

}  // namespace

NodeProfile* ScopedTimer::Current() { return timed; }

NodeProfile* ScopedTimer::SwitchTo(NodeProfile* profile) {
  if (profile == timed) return timed;
  const auto now = std::chrono::steady_clock::now();
  if (timed != nullptr) timed->nanoseconds += std::chrono::nanoseconds(now - since).count();
  since = now;
  return std::exchange(timed, profile);
}

}  // namespace bowstring
