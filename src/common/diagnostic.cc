#include "bowstring/diagnostic.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include <arrow/util/io_util.h>

#include "common/error.h"

namespace bowstring {
namespace {

constexpr auto kCodeNames = std::to_array<std::string_view>({
    "syntax_error",       "unknown_table",    "unknown_column",
    "unknown_field",      "unknown_function", "unknown_schema",
    "unknown_type",       "unknown_setting",  "ambiguous_column",
    "duplicate_alias",    "duplicate_column", "duplicate_output",
    "ungrouped_column",   "already_exists",   "invalid_query",
    "invalid_argument",   "type_mismatch",    "invalid_cast",
    "out_of_range",       "division_by_zero", "too_many_rows",
    "not_null_violation", "not_supported",    "limit_exceeded",
    "file_not_found",     "invalid_file",     "io_error",
    "out_of_memory",      "cancelled",        "timeout",
    "internal",           "ambiguous_file",   "wrong_guess",
    "extension_failed",   "stream_consumed",
});
static_assert(kCodeNames.size() == static_cast<size_t>(ErrorCode::kStreamConsumed) + 1);

struct DiagnosticDetail : arrow::StatusDetail {
  explicit DiagnosticDetail(Diagnostic carried) : diagnostic(std::move(carried)) {}
  const char* type_id() const override { return "bowstring::Diagnostic"; }
  std::string ToString() const override { return std::string(ErrorCodeName(diagnostic.code)); }

  Diagnostic diagnostic;
};

ErrorCode NearestCode(const Status& status) {
  if (status.IsIOError()) {
    const bool missing = arrow::internal::ErrnoFromStatus(status) == ENOENT;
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

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

// The line that holds the span's start, cut short if it is long, with the span underlined.
std::string Excerpt(std::string_view source, Span span, char mark, std::string_view note) {
  constexpr size_t kContext = 80;
  const size_t begin = std::min<size_t>(span.begin, source.size());
  const size_t line_begin = begin == 0 ? 0 : source.rfind('\n', begin - 1) + 1;
  const size_t line_end = std::min(source.find_first_of("\r\n", begin), source.size());
  size_t from = begin - std::min(begin - line_begin, kContext);
  size_t to = std::min(line_end, begin + (2 * kContext));
  while (from < begin && !StartsCharacter(source[from])) ++from;
  while (to < line_end && !StartsCharacter(source[to])) ++to;

  const auto width = [&](size_t first, size_t last) -> size_t {
    return std::ranges::count_if(source.substr(first, last - first), StartsCharacter);
  };
  std::string line(source.substr(from, to - from));
  std::ranges::replace(line, '\t', ' ');
  const std::string number = std::to_string(std::ranges::count(source.substr(0, begin), '\n') + 1);
  const size_t marks = std::max<size_t>(1, width(begin, std::clamp<size_t>(span.end, begin, to)));
  return Concat("\n", number, " | ", line, "\n", std::string(number.size(), ' '), " | ",
                std::string(width(from, begin), ' '), std::string(marks, mark),
                note.empty() ? "" : " ", note);
}

}  // namespace

std::string_view ErrorCodeName(ErrorCode code) { return kCodeNames[static_cast<size_t>(code)]; }

Diagnostic Diagnostic::From(const Status& status) {
  if (const auto* detail = dynamic_cast<const DiagnosticDetail*>(status.detail().get())) {
    return detail->diagnostic;
  }
  return {.code = NearestCode(status), .message = status.message()};
}

Status Diagnostic::ToStatus() const {
  return {ArrowCode(code), message, std::make_shared<DiagnosticDetail>(*this)};
}

std::string Diagnostic::Render() const {
  std::string text = Concat("error[", ErrorCodeName(code), "]: ", message);
  if (source != nullptr) {
    if (!span.empty()) text += Excerpt(*source, span, '^', "");
    for (const Label& label : labels) text += Excerpt(*source, label.span, '-', label.text);
  }
  if (!detail.empty()) text += "\n  detail: " + detail;
  if (!hint.empty()) text += "\n  hint: " + hint;
  return text;
}

}  // namespace bowstring
