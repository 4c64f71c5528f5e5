// Making one allocation or file call fail, on whichever thread makes it.
#pragma once

#include <cstdint>

namespace bowstring::faults {

enum class Fault : uint8_t {
  kNew,            // operator new throws, in our code.
  kPool,           // Arrow's memory pool refuses, in our code or a library's.
  kPoolForGood,    // The same, and so does every later call.
  kRead,           // EIO.
  kWrite,          // ENOSPC, in a write to a spill file, a sync, a rename or a new folder.
  kShortTransfer,  // A read or a write moves one byte, which is no failure.
};

// While it lives, the calls that can have this fault are counted, and the one numbered `point`
// has it. They count from 0.
class Injection {
 public:
  Injection(Fault fault, int64_t point);
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;
  ~Injection();

  // Of the latest injection.
  static int64_t calls();
};

}  // namespace bowstring::faults
