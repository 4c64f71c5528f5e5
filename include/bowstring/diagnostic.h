#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/status.h>

#include "bowstring/export.h"

namespace bowstring {

/// \brief The kind of a failure. Codes and their names are stable; new ones go at the end.
enum class ErrorCode : uint8_t {
  kSyntaxError,
  kUnknownTable,
  kUnknownColumn,
  kUnknownField,
  kUnknownFunction,
  kUnknownSchema,
  kUnknownType,
  kUnknownSetting,
  kAmbiguousColumn,
  kDuplicateAlias,
  kDuplicateColumn,
  kDuplicateOutput,
  kUngroupedColumn,
  kAlreadyExists,
  kInvalidQuery,
  kInvalidArgument,
  kTypeMismatch,
  kInvalidCast,
  kOutOfRange,
  kDivisionByZero,
  kTooManyRows,
  kNotNullViolation,
  kNotSupported,
  kLimitExceeded,
  kFileNotFound,
  kInvalidFile,
  kIoError,
  kOutOfMemory,
  kCancelled,
  kTimeout,
  kInternal,
  kAmbiguousFile,
  kWrongGuess,
  kExtensionFailed,
  kStreamConsumed,
  kUnqualifiedColumn,  ///< A warning.
  kOuterColumn,        ///< A warning.
  kAccessDenied,
  kNotOnWorker,
  kVersionMismatch,
  kConstraintViolation,
  kWriteConflict,
  kIntegerDivision,  ///< A warning.
  kDependencyCycle,
  kChangedResult,  ///< A warning.
  kChangedMeaning,
  kUnsafeRename,
};

/// \brief The code as users see it, such as "ambiguous_column".
BOWSTRING_API std::string_view ErrorCodeName(ErrorCode code);

/// \brief The bytes [begin, end) of a SQL text. Empty when there is no text to point at.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;

  bool empty() const { return begin == end; }
  bool operator==(const Span&) const = default;
};

/// \brief A further place that explains a fault, such as where a candidate column comes from.
struct Label {
  Span span;
  std::string text;
};

/// \brief One way to mend a fault: put `replacement` where `span` is.
struct Fix {
  Span span;
  std::string replacement;
  /// What it does, in the hint's words. Empty if the replacement says it all.
  std::string description{};
};

/// \brief What went wrong, where, and what to write instead.
///
///     if (!status.ok()) std::cerr << Diagnostic::From(status).Render();
struct BOWSTRING_API Diagnostic {
  ErrorCode code = ErrorCode::kInternal;
  std::string message;
  std::string detail;
  std::string hint;
  Span span;
  std::vector<Label> labels;
  std::vector<Fix> fixes;
  /// The SQL text that the spans point into, or null.
  std::shared_ptr<const std::string> source;
  /// For `extension_failed`: the status that the program's own code returned, if it did.
  arrow::Status cause;
  /// For a DataFrame: the step that failed, such as "select".
  std::string step;
  /// The file that has the SQL, or the C++ file and line that called the step, if they are known.
  std::string file;
  uint32_t line = 0;

  /// \brief Whether the SQL would run all the same. Only a `Checker` gives warnings.
  bool is_warning() const;

  /// \brief The diagnostic that a failed status carries. A status from Arrow gets the nearest code.
  static Diagnostic From(const arrow::Status& status);

  /// \brief A failed status that carries this diagnostic.
  arrow::Status ToStatus() const;

  /// \brief `error[code]: message`, the source line with the span underlined, detail and hint.
  std::string Render() const;

  /// \brief One line of JSON; docs/errors.md has its fields.
  std::string ToJson() const;
};

}  // namespace bowstring
