// Failures, and the one rule for how they travel.
//
// 1. A function that can fail returns a Status or a Result, made by Error, so it has a code. A
//    failed status always means that the work failed. A signal to stop early, or "nothing found",
//    is a return value, such as SinkResult::kFinished.
// 2. Code throws only where a status cannot be returned at a fair price: on allocation, in
//    CheckCancelled() and CheckStackDepth(), and in deep recursion or hot loops such as the parser,
//    plan rewrites and the decoders. It throws a Failure, which holds the status. Libraries and the
//    program's own code may throw anything. So all code must be safe to unwind through.
// 3. Guarded is the boundary that turns an exception into a status. It stands round every entry of
//    the public API, every task of a thread, every call of the program's own code, and wherever the
//    caller goes on after a failure. Any other `catch` is for one named type, which it handles or
//    translates on the spot.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <utility>

#include <arrow/result.h>
#include <arrow/status.h>

#include "bowstring/diagnostic.h"
#include "common/strings.h"

namespace bowstring {

using arrow::Result;
using arrow::Status;

//   return Error(ErrorCode::kUnknownTable, "no table is named ", Quoted(name))
//       .At(span).Hint("write ", alias).ToStatus();
class Error {
 public:
  template <typename... Parts>
  [[gnu::cold]] explicit Error(ErrorCode code, const Parts&... message)
      : Error(code, {message...}) {}

  explicit Error(Diagnostic diagnostic) : diagnostic_(std::move(diagnostic)) {}
  // Not inline, as errors are made in a thousand places.
  Error(const Error& other);
  Error& operator=(const Error& other);
  ~Error();

  template <typename... Parts>
  Error& Detail(const Parts&... parts) {
    return Set(&diagnostic_.detail, {parts...});
  }

  template <typename... Parts>
  Error& Hint(const Parts&... parts) {
    return Set(&diagnostic_.hint, {parts...});
  }

  Error& At(Span span);
  Error& AlsoAt(Span span, std::string text);
  Error& Offer(Span span, std::string replacement, std::string description = "");

  Status ToStatus() const { return diagnostic_.ToStatus(); }

 private:
  Error(ErrorCode code, std::initializer_list<TextPiece> message);
  Error& Set(std::string* text, std::initializer_list<TextPiece> pieces);

  Diagnostic diagnostic_;
};

// Points a failure at `span`, unless it already points somewhere.
Status WithSpan(const Status& status, Span span);

template <typename T>
Result<T> WithSpan(Result<T> result, Span span) {
  if (result.ok()) return result;
  return WithSpan(result.status(), span);
}

// Attaches the SQL text that a failure's spans point into, unless it already has one.
Status WithSource(const Status& status, std::shared_ptr<const std::string> source);

// A status on its way to Guarded.
struct Failure : std::exception {
  explicit Failure(Status failed) : status(std::move(failed)) {}
  Status status;
};

// The exception being handled, as a coded status. Call it inside a `catch`.
Status StatusFromCurrentException();

// Runs `body`, which returns a Status or a Result, and turns an exception into a failure.
template <typename Body>
auto Guarded(Body&& body) -> decltype(body()) {
  try {
    return std::forward<Body>(body)();
  } catch (...) {
    return StatusFromCurrentException();
  }
}

}  // namespace bowstring

// Short for Arrow's macros, which stand on most lines that can fail.
#define RETURN_IF_ERROR ARROW_RETURN_NOT_OK
#define ASSIGN_OR_RETURN ARROW_ASSIGN_OR_RAISE
