// Cancelling the work of one handle from another thread.
#pragma once

#include <memory>
#include <mutex>

#include <arrow/status.h>
#include <arrow/util/cancel.h>

#include "errors.h"

namespace bowstring::adbc {

// Held by a call while it runs, and then by the stream that it gives.
using Operation = std::shared_ptr<arrow::StopSource>;

inline arrow::Status CheckNotCancelled(const arrow::StopToken& stop) {
  return stop.IsStopRequested() ? Failure(ErrorCode::kCancelled, "the query was cancelled")
                                : arrow::Status::OK();
}

class Canceller {
 public:
  // Operations that overlap are cancelled together. A request never reaches a later one.
  Operation Begin() {
    const std::scoped_lock lock(mutex_);
    Operation operation = current_.lock();
    if (operation == nullptr || operation->token().IsStopRequested())
      current_ = operation = std::make_shared<arrow::StopSource>();
    return operation;
  }

  arrow::Status Cancel() {
    const std::scoped_lock lock(mutex_);
    const Operation operation = current_.lock();
    if (operation == nullptr) return WrongState("there is nothing to cancel");
    operation->RequestStop();
    return arrow::Status::OK();
  }

 private:
  std::mutex mutex_;
  std::weak_ptr<arrow::StopSource> current_;
};

}  // namespace bowstring::adbc
