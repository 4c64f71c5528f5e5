#include "errors.h"

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

namespace bowstring::adbc {
namespace {

struct Classification {
  AdbcStatusCode status;
  std::string_view sqlstate;
};

// Where the SQL standard has no state for a code, PostgreSQL's is used.
Classification Classify(ErrorCode code) {
  using enum ErrorCode;
  // clang-format off
  switch (code) {
    case kSyntaxError:      return {ADBC_STATUS_INVALID_ARGUMENT, "42601"};
    case kUnknownTable:     return {ADBC_STATUS_NOT_FOUND, "42P01"};
    case kUnknownColumn:
    case kUnknownField:     return {ADBC_STATUS_NOT_FOUND, "42703"};
    case kUnknownFunction:  return {ADBC_STATUS_NOT_FOUND, "42883"};
    case kUnknownSchema:    return {ADBC_STATUS_NOT_FOUND, "3F000"};
    case kUnknownType:
    case kUnknownSetting:   return {ADBC_STATUS_NOT_FOUND, "42704"};
    case kAmbiguousColumn:
    case kDuplicateOutput:  return {ADBC_STATUS_INVALID_ARGUMENT, "42702"};
    case kDuplicateAlias:   return {ADBC_STATUS_INVALID_ARGUMENT, "42712"};
    case kDuplicateColumn:  return {ADBC_STATUS_INVALID_ARGUMENT, "42701"};
    case kUngroupedColumn:  return {ADBC_STATUS_INVALID_ARGUMENT, "42803"};
    case kAlreadyExists:    return {ADBC_STATUS_ALREADY_EXISTS, "42710"};
    case kInvalidQuery:     return {ADBC_STATUS_INVALID_ARGUMENT, "42000"};
    case kInvalidArgument:  return {ADBC_STATUS_INVALID_ARGUMENT, "22023"};
    case kTypeMismatch:     return {ADBC_STATUS_INVALID_ARGUMENT, "42804"};
    case kInvalidCast:      return {ADBC_STATUS_INVALID_DATA, "22018"};
    case kOutOfRange:       return {ADBC_STATUS_INVALID_DATA, "22003"};
    case kDivisionByZero:   return {ADBC_STATUS_INVALID_DATA, "22012"};
    case kTooManyRows:      return {ADBC_STATUS_INVALID_DATA, "21000"};
    case kNotNullViolation: return {ADBC_STATUS_INTEGRITY, "23502"};
    case kConstraintViolation: return {ADBC_STATUS_INTEGRITY, "23000"};
    case kWriteConflict:    return {ADBC_STATUS_INVALID_STATE, "40001"};
    case kNotSupported:     return {ADBC_STATUS_NOT_IMPLEMENTED, "0A000"};
    case kLimitExceeded:    return {ADBC_STATUS_INVALID_ARGUMENT, "54000"};
    case kFileNotFound:     return {ADBC_STATUS_NOT_FOUND, "58P01"};
    case kInvalidFile:
    case kAmbiguousFile:
    case kWrongGuess:       return {ADBC_STATUS_INVALID_DATA, "22P04"};
    case kIoError:          return {ADBC_STATUS_IO, "58030"};
    case kOutOfMemory:      return {ADBC_STATUS_INTERNAL, "53200"};
    case kCancelled:        return {ADBC_STATUS_CANCELLED, "HY008"};
    case kTimeout:          return {ADBC_STATUS_TIMEOUT, "HYT00"};
    case kUnqualifiedColumn:
    case kOuterColumn:
    case kIntegerDivision:
    case kDependencyCycle:
    case kChangedResult:
    case kChangedMeaning:
    case kUnsafeRename:
    case kInternal:         return {ADBC_STATUS_INTERNAL, "XX000"};
    case kExtensionFailed:  return {ADBC_STATUS_UNKNOWN, "38000"};
    case kStreamConsumed:   return {ADBC_STATUS_INVALID_STATE, "24000"};
    case kAccessDenied:     return {ADBC_STATUS_UNAUTHORIZED, "42501"};
    case kNotOnWorker:
    case kVersionMismatch:  return {ADBC_STATUS_INVALID_STATE, "55000"};
  }
  // clang-format on
  return {ADBC_STATUS_UNKNOWN, "HY000"};  // A code of a later library.
}

// A failure that ADBC classifies otherwise than its code suggests.
struct Reclassified : arrow::StatusDetail {
  Reclassified(Diagnostic diagnostic, Classification classification)
      : diagnostic(std::move(diagnostic)), classification(classification) {}

  const char* type_id() const override { return "bowstring::adbc::Reclassified"; }
  std::string ToString() const override { return diagnostic.Render(); }

  Diagnostic diagnostic;
  Classification classification;
};

arrow::Status Reclassify(const Diagnostic& diagnostic, Classification classification) {
  return diagnostic.ToStatus().WithDetail(
      std::make_shared<Reclassified>(diagnostic, classification));
}

using Details = std::array<std::pair<const char*, std::string>, 2>;

// An error of ADBC 1.0 ends before `private_data`.
bool HasRoomForDetails(const AdbcError& error) {
  return error.vendor_code == ADBC_ERROR_VENDOR_CODE_PRIVATE_DATA;
}

void Release(AdbcError* error) {
  delete[] std::exchange(error->message, nullptr);
  if (HasRoomForDetails(*error))
    delete static_cast<Details*>(std::exchange(error->private_data, nullptr));
  error->release = nullptr;
}

void Clear(AdbcError* error) {
  if (error->release == nullptr) return;
  // Another's release may wipe what the caller and the driver manager have set for this call.
  const int32_t vendor_code = error->vendor_code;
  AdbcDriver* driver = HasRoomForDetails(*error) ? error->private_driver : nullptr;
  error->release(error);
  error->vendor_code = vendor_code;
  if (driver != nullptr) error->private_driver = driver;
}

void Fill(const Diagnostic& diagnostic, std::string_view sqlstate, AdbcError* error) {
  Clear(error);
  const std::string text = diagnostic.Render();
  auto message = std::make_unique<char[]>(text.size() + 1);
  std::ranges::replace_copy(text, message.get(), '\0', ' ');
  if (HasRoomForDetails(*error)) {
    error->private_data =
        new Details{{{"bowstring.code", std::string(ErrorCodeName(diagnostic.code))},
                     {"bowstring.diagnostic", diagnostic.ToJson()}}};
  }
  std::ranges::copy(sqlstate, error->sqlstate);
  error->message = message.release();
  error->release = Release;
}

const Details* DetailsOf(const AdbcError* error) {
  const bool is_ours = error != nullptr && error->release == Release && HasRoomForDetails(*error);
  return is_ours ? static_cast<const Details*>(error->private_data) : nullptr;
}

arrow::Status CurrentException() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return Failure(ErrorCode::kOutOfMemory, "the system has no more memory to give");
  } catch (const std::exception& exception) {
    return Failure(ErrorCode::kInternal, exception.what());
  }
}

}  // namespace

arrow::Status Failure(ErrorCode code, std::string message) {
  return Diagnostic{.code = code, .message = std::move(message)}.ToStatus();
}

arrow::Status WrongState(std::string message) {
  return Reclassify({.code = ErrorCode::kInvalidArgument, .message = std::move(message)},
                    {ADBC_STATUS_INVALID_STATE, "HY010"});
}

arrow::Status CannotSet(const Diagnostic& unknown_option) {
  return Reclassify(unknown_option, {ADBC_STATUS_NOT_IMPLEMENTED, "HY092"});
}

arrow::Status NotNull(const void* argument, const char* name) {
  if (argument != nullptr) return arrow::Status::OK();
  return Failure(ErrorCode::kInvalidArgument, std::string("the ") + name + " is null");
}

AdbcStatusCode Report(const arrow::Status& status, AdbcError* error) noexcept {
  if (status.ok()) return ADBC_STATUS_OK;
  try {
    const auto* special = dynamic_cast<const Reclassified*>(status.detail().get());
    const Diagnostic diagnostic = special ? special->diagnostic : Diagnostic::From(status);
    const Classification kind = special ? special->classification : Classify(diagnostic.code);
    if (error != nullptr) Fill(diagnostic, kind.sqlstate, error);
    return kind.status;
  } catch (...) {
    return ADBC_STATUS_INTERNAL;  // There is not even the memory for a message.
  }
}

AdbcStatusCode ReportCurrentException(AdbcError* error) noexcept {
  try {
    return Report(CurrentException(), error);
  } catch (...) {
    return ADBC_STATUS_INTERNAL;
  }
}

int ErrorDetailCount(const AdbcError* error) noexcept {
  return DetailsOf(error) == nullptr ? 0 : std::tuple_size_v<Details>;
}

AdbcErrorDetail ErrorDetail(const AdbcError* error, int index) noexcept {
  if (index < 0 || index >= ErrorDetailCount(error)) return {};
  const auto& [key, value] = (*DetailsOf(error))[index];
  return {key, reinterpret_cast<const uint8_t*>(value.data()), value.size()};
}

}  // namespace bowstring::adbc
