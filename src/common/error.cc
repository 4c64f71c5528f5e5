#include "common/error.h"

#include <new>

namespace bowstring {

Error::Error(ErrorCode code, std::initializer_list<TextPiece> message) {
  diagnostic_.code = code;
  diagnostic_.message = ConcatPieces(message);
}

Error::Error(const Error& other) = default;
Error& Error::operator=(const Error& other) = default;
Error::~Error() = default;

Error& Error::Set(std::string* text, std::initializer_list<TextPiece> pieces) {
  *text = ConcatPieces(pieces);
  return *this;
}

Error& Error::At(Span span) {
  diagnostic_.span = span;
  return *this;
}

Error& Error::AlsoAt(Span span, std::string text) {
  if (!span.empty()) diagnostic_.labels.push_back({span, std::move(text)});
  return *this;
}

Error& Error::Offer(Span span, std::string replacement, std::string description) {
  if (!span.empty())
    diagnostic_.fixes.push_back({span, std::move(replacement), std::move(description)});
  return *this;
}

Status WithSpan(const Status& status, Span span) {
  if (status.ok()) return status;
  Diagnostic diagnostic = Diagnostic::From(status);
  if (diagnostic.span.empty()) diagnostic.span = span;
  return diagnostic.ToStatus();
}

Status WithSource(const Status& status, std::shared_ptr<const std::string> source) {
  if (status.ok()) return status;
  Diagnostic diagnostic = Diagnostic::From(status);
  if (diagnostic.source == nullptr) diagnostic.source = std::move(source);
  return diagnostic.ToStatus();
}

Status StatusFromCurrentException() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::kOutOfMemory, "the system has no more memory to give").ToStatus();
  } catch (const std::length_error& error) {
    return Error(ErrorCode::kLimitExceeded, error.what()).ToStatus();
  } catch (const std::exception& error) {
    return Error(ErrorCode::kInternal, error.what()).ToStatus();
  } catch (...) {
    return Error(ErrorCode::kInternal, "an unknown exception was thrown").ToStatus();
  }
}

}  // namespace bowstring
