// Arrow's readers and writers at times turn the failure of a file or a pool into text, or drop it.
#pragma once

#include "common/error.h"

namespace bowstring {

// While it lives, it keeps the first failure that this thread records, so that the caller of a
// library can report that one.
class ErrorCapture {
 public:
  ErrorCapture();
  ErrorCapture(const ErrorCapture&) = delete;
  ErrorCapture& operator=(const ErrorCapture&) = delete;
  ~ErrorCapture();

  // For a status on its way into a library. Gives it back.
  static Status Record(Status status);

  const Status& status() const { return status_; }

 private:
  ErrorCapture* outer_;
  Status status_;
};

}  // namespace bowstring
