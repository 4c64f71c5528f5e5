// Arrow's readers and writers at times turn the failure of a file or a pool into text, or drop it.
#pragma once

#include "common/error.h"

namespace bowstring {

// While it lives, it keeps the first failure that this thread reports.
class RootCause {
 public:
  RootCause();
  RootCause(const RootCause&) = delete;
  RootCause& operator=(const RootCause&) = delete;
  ~RootCause();

  // For a status on its way into a library. Gives it back.
  static Status Report(Status status);

  const Status& status() const { return status_; }

 private:
  RootCause* outer_;
  Status status_;
};

}  // namespace bowstring
