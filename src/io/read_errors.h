// Turning whatever goes wrong in reading a file into a coded error that names the file.
#pragma once

#include <string>

#include "common/error.h"
#include "io/error_capture.h"

namespace bowstring {

// A library's failure to read a file becomes invalid_file, and the system's becomes io_error. A
// failure that is coded already stays as it is.
Status CannotRead(const std::string& name, const Status& cause);

// For a file that is no longer the version that the query first opened.
Status FileChanged(const std::string& name);

// Runs `body`, which returns a Status or a Result. Its failure or exception, or an error that a
// library under it has swallowed, goes through CannotRead.
template <typename Body>
auto GuardRead(const std::string& name, Body body) -> decltype(body()) {
  const ErrorCapture captured;
  auto result = Guarded(body);
  if (result.ok() && captured.status().ok()) return result;
  return CannotRead(name, captured.status() & arrow::ToStatus(result));
}

}  // namespace bowstring
