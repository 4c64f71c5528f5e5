// Failures as ADBC reports them.
#pragma once

#include <string>

#include <arrow-adbc/adbc.h>
#include <arrow/status.h>
#include <bowstring/diagnostic.h>

namespace bowstring::adbc {

arrow::Status Failure(ErrorCode code, std::string message);

// A call that the state of its handle does not allow.
arrow::Status WrongState(std::string message);

// ADBC has another status for setting an unknown option than for reading one.
arrow::Status CannotSet(const Diagnostic& unknown_option);

// Fails, and names the argument, if it is null.
arrow::Status NotNull(const void* argument, const char* name);

// Replaces what `error` held, if it is given and `status` is a failure.
AdbcStatusCode Report(const arrow::Status& status, AdbcError* error) noexcept;

// For use in a catch block.
AdbcStatusCode ReportCurrentException(AdbcError* error) noexcept;

// Runs a function that gives a Status, and lets no exception out.
template <typename Body>
AdbcStatusCode Guard(AdbcError* error, const Body& body) noexcept {
  try {
    return Report(body(), error);
  } catch (...) {
    return ReportCurrentException(error);
  }
}

int ErrorDetailCount(const AdbcError* error) noexcept;
AdbcErrorDetail ErrorDetail(const AdbcError* error, int index) noexcept;

}  // namespace bowstring::adbc
