#include "io/read_errors.h"

#include <cstring>
#include <new>

#include "common/errno_status.h"
#include "common/identifier.h"

namespace bowstring {

Status CannotRead(const std::string& name, const Status& cause) {
  using enum ErrorCode;
  const Diagnostic diagnostic = Diagnostic::From(cause);
  const int system_error = ErrnoFromStatus(cause);
  const bool is_ours = cause.detail() != nullptr && system_error == 0;
  if (is_ours && diagnostic.code == kLimitExceeded && diagnostic.detail.empty())
    return Error(kLimitExceeded, "cannot read ", QuoteString(name))
        .Detail(diagnostic.message)
        .ToStatus();
  if (cause.IsOutOfMemory() ||
      (is_ours && diagnostic.code != kInternal && diagnostic.code != kInvalidArgument))
    return cause;
  // Where Parquet's library reads a header, it keeps only the text of an exception.
  if (diagnostic.message.find(std::bad_alloc().what()) != std::string::npos)
    return Error(kOutOfMemory, "the system has no more memory to give").ToStatus();
  if (system_error == ENOENT)
    return Error(kFileNotFound, "there is no file ", QuoteString(name)).ToStatus();
  const ErrorCode code = cause.IsNotImplemented() ? kNotSupported : kInvalidFile;
  return Error(system_error != 0 ? kIoError : code, "cannot read ", QuoteString(name))
      .Detail(system_error != 0 ? std::strerror(system_error) : diagnostic.message)
      .Hint(diagnostic.hint)
      .ToStatus();
}

Status FileChanged(const std::string& name) {
  return Error(ErrorCode::kIoError, QuoteString(name), " has changed since the query was planned")
      .Hint("make the query anew, once the file is no longer being written")
      .ToStatus();
}

}  // namespace bowstring
