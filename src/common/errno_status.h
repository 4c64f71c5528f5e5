// Statuses that carry the error number of a failed system call.
#pragma once

#include <cerrno>

#include <arrow/status.h>

namespace bowstring {

// An IOError without a diagnostic, for a caller that knows what the user calls the file.
arrow::Status StatusFromErrno(int number = errno);

// The number in such a status, or in one that Arrow has made for a system call. Zero for any other.
int ErrnoFromStatus(const arrow::Status& status);

}  // namespace bowstring
