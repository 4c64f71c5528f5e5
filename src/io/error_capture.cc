#include "io/error_capture.h"

#include <utility>

namespace bowstring {
namespace {

thread_local ErrorCapture* innermost = nullptr;

}  // namespace

ErrorCapture::ErrorCapture() : outer_(std::exchange(innermost, this)) {}

ErrorCapture::~ErrorCapture() { innermost = outer_; }

Status ErrorCapture::Record(Status status) {
  if (!status.ok() && innermost != nullptr) innermost->status_ &= status;
  return status;
}

}  // namespace bowstring
