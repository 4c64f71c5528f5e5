#include "bowstring/diagnostic.h"

#include <array>
#include <cerrno>

#include "bowstring/secrets.h"
#include "common/errno_status.h"
#include "common/error.h"

namespace bowstring {
namespace {

constexpr auto kCodeNames = std::to_array<std::string_view>({
    "syntax_error",
    "unknown_table",
    "unknown_column",
    "unknown_field",
    "unknown_function",
    "unknown_schema",
    "unknown_type",
    "unknown_setting",
    "ambiguous_column",
    "duplicate_alias",
    "duplicate_column",
    "duplicate_output",
    "ungrouped_column",
    "already_exists",
    "invalid_query",
    "invalid_argument",
    "type_mismatch",
    "invalid_cast",
    "out_of_range",
    "division_by_zero",
    "too_many_rows",
    "not_null_violation",
    "not_supported",
    "limit_exceeded",
    "file_not_found",
    "invalid_file",
    "io_error",
    "out_of_memory",
    "cancelled",
    "timeout",
    "internal",
    "ambiguous_file",
    "wrong_guess",
    "extension_failed",
    "stream_consumed",
    "unqualified_column",
    "outer_column",
    "access_denied",
    "not_on_worker",
    "version_mismatch",
    "constraint_violation",
    "write_conflict",
    "integer_division",
    "dependency_cycle",
    "changed_result",
    "changed_meaning",
    "unsafe_rename",
});
static_assert(kCodeNames.size() == static_cast<size_t>(ErrorCode::kUnsafeRename) + 1);

struct DiagnosticDetail : arrow::StatusDetail {
  explicit DiagnosticDetail(Diagnostic carried) : diagnostic(std::move(carried)) {}
  const char* type_id() const override { return "bowstring::Diagnostic"; }
  std::string ToString() const override { return std::string(ErrorCodeName(diagnostic.code)); }

  Diagnostic diagnostic;
};

ErrorCode NearestCode(const Status& status) {
  if (status.IsIOError()) {
    const bool missing = ErrnoFromStatus(status) == ENOENT;
    return missing ? ErrorCode::kFileNotFound : ErrorCode::kIoError;
  }
  if (status.IsOutOfMemory()) return ErrorCode::kOutOfMemory;
  if (status.IsCancelled()) return ErrorCode::kCancelled;
  if (status.IsNotImplemented()) return ErrorCode::kNotSupported;
  if (status.IsTypeError()) return ErrorCode::kTypeMismatch;
  if (status.IsCapacityError()) return ErrorCode::kLimitExceeded;
  return status.IsInvalid() ? ErrorCode::kInvalidArgument : ErrorCode::kInternal;
}

arrow::StatusCode ArrowCode(ErrorCode code) {
  switch (code) {
    case ErrorCode::kFileNotFound:
    case ErrorCode::kIoError:
      return arrow::StatusCode::IOError;
    case ErrorCode::kOutOfMemory:
      return arrow::StatusCode::OutOfMemory;
    case ErrorCode::kCancelled:
    case ErrorCode::kTimeout:
      return arrow::StatusCode::Cancelled;
    case ErrorCode::kNotSupported:
      return arrow::StatusCode::NotImplemented;
    case ErrorCode::kTypeMismatch:
      return arrow::StatusCode::TypeError;
    default:
      return arrow::StatusCode::Invalid;
  }
}

bool PointsAtSecret(const Diagnostic& diagnostic) {
  const auto [begin, end] = diagnostic.span;
  if (diagnostic.source == nullptr || begin >= end || end > diagnostic.source->size()) return false;
  const std::string_view source = *diagnostic.source;
  const size_t lead = std::min<size_t>(begin, 200);
  return !MaskSecrets(source.substr(begin - lead, end - begin + lead))
              .ends_with(source.substr(begin, end - begin));
}

}  // namespace

std::string_view ErrorCodeName(ErrorCode code) { return kCodeNames[static_cast<size_t>(code)]; }

Diagnostic Diagnostic::From(const Status& status) {
  if (const auto* detail = dynamic_cast<const DiagnosticDetail*>(status.detail().get())) {
    return detail->diagnostic;
  }
  return {.code = NearestCode(status), .message = status.message()};
}

bool Diagnostic::is_warning() const {
  return code == ErrorCode::kUnqualifiedColumn || code == ErrorCode::kOuterColumn ||
         code == ErrorCode::kIntegerDivision || code == ErrorCode::kChangedResult;
}

Status Diagnostic::ToStatus() const {
  Diagnostic shown = *this;
  // The parser quotes a token without the words before it, which tell that it is a secret.
  if (code == ErrorCode::kSyntaxError && PointsAtSecret(*this))
    shown = {.code = code,
             .message = "the syntax is wrong here",
             .span = span,
             .source = source,
             .file = file};
  for (std::string* text : {&shown.message, &shown.detail, &shown.hint, &shown.step})
    *text = MaskSecrets(*text);
  return {ArrowCode(code), shown.message, std::make_shared<DiagnosticDetail>(shown)};
}

}  // namespace bowstring
