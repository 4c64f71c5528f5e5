#include "io/error_capture.h"

#include <utility>

namespace bowstring {
namespace {

thread_local RootCause* innermost = nullptr;

}  // namespace

RootCause::RootCause() : outer_(std::exchange(innermost, this)) {}

RootCause::~RootCause() { innermost = outer_; }

Status RootCause::Report(Status status) {
  if (!status.ok() && innermost != nullptr) innermost->status_ &= status;
  return status;
}

}  // namespace bowstring
