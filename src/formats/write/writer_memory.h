// The memory in which a writer gathers rows.
#pragma once

#include <optional>

#include "runtime/memory_budget.h"

namespace bowstring {

// It counts against the limit of the query that this thread works for, if there is one.
class WriterMemory {
 public:
  // The writer gathers about `most` bytes, or fewer under a low limit.
  explicit WriterMemory(size_t most);

  Status Hold(size_t bytes);
  bool is_full() const { return bytes_ > most_; }

 private:
  std::optional<MemoryReservation> memory_;
  size_t most_;
  size_t bytes_ = 0;
};

}  // namespace bowstring
