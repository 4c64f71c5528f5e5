// The functions of ADBC's table, made from the methods of the classes behind its handles.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <type_traits>
#include <utility>

#include <arrow-adbc/adbc.h>

#include "connection.h"
#include "database.h"
#include "errors.h"
#include "statement.h"

namespace bowstring::adbc {

template <typename Handle>
using ObjectOf = std::conditional_t<
    std::is_same_v<Handle, AdbcDatabase>, Database,
    std::conditional_t<std::is_same_v<Handle, AdbcConnection>, Connection, Statement>>;

template <typename Handle>
arrow::Result<ObjectOf<Handle>*> Open(Handle* handle) {
  ARROW_RETURN_NOT_OK(NotNull(handle, "handle"));
  if (handle->private_data == nullptr)
    return WrongState("the handle has not been made, or has been released");
  return static_cast<ObjectOf<Handle>*>(handle->private_data);
}

template <typename Handle, typename Body>
AdbcStatusCode With(Handle* handle, AdbcError* error, const Body& body) noexcept {
  return Guard(error, [&]() -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(auto* object, Open(handle));
    return body(*object);
  });
}

template <auto Method>
struct Forward;

template <typename Object, typename... Arguments, arrow::Status (Object::*Method)(Arguments...)>
struct Forward<Method> {
  template <typename Handle>
  static AdbcStatusCode Call(Handle* handle, Arguments... arguments, AdbcError* error) noexcept {
    return With(handle, error, [&](Object& object) { return (object.*Method)(arguments...); });
  }
};

template <typename Handle, typename... Arguments>
arrow::Status Make(Handle* handle, Arguments... arguments) {
  ARROW_RETURN_NOT_OK(NotNull(handle, "handle"));
  handle->private_data = new ObjectOf<Handle>(std::move(arguments)...);
  return arrow::Status::OK();
}

template <typename Handle>
AdbcStatusCode New(Handle* handle, AdbcError* error) noexcept {
  return Guard(error, [&] { return Make(handle); });
}

template <typename Handle>
AdbcStatusCode Release(Handle* handle, AdbcError* error) noexcept {
  return With(handle, error, [&](auto& object) {
    handle->private_data = nullptr;
    delete &object;
    return arrow::Status::OK();
  });
}

// Every option is text. A null value is the empty one.
template <typename Handle>
AdbcStatusCode SetText(Handle* handle, const char* key, const char* value,
                       AdbcError* error) noexcept {
  return With(handle, error, [&](auto& object) {
    ARROW_RETURN_NOT_OK(NotNull(key, "key"));
    return object.SetOption(key, value == nullptr ? "" : value);
  });
}

template <typename Handle, typename Number>
AdbcStatusCode SetNumber(Handle* handle, const char* key, Number value, AdbcError* error) noexcept {
  char text[32] = {};
  std::to_chars(text, text + sizeof(text) - 1, value);
  return SetText(handle, key, text, error);
}

template <typename Handle>
AdbcStatusCode SetBytes(Handle* handle, const char*, const uint8_t*, size_t,
                        AdbcError* error) noexcept {
  return With(handle, error,
              [](auto&) { return Failure(ErrorCode::kNotSupported, "no option takes bytes"); });
}

template <typename Handle, typename Write>
AdbcStatusCode Get(Handle* handle, const char* key, const void* out, AdbcError* error,
                   const Write& write) noexcept {
  return With(handle, error, [&](const auto& object) {
    ARROW_RETURN_NOT_OK(NotNull(key, "key"));
    ARROW_RETURN_NOT_OK(NotNull(out, "output"));
    ARROW_ASSIGN_OR_RAISE(const std::string text, object.GetOption(key));
    return write(text);
  });
}

// If the buffer is too small, the caller learns only the length.
template <typename Handle>
AdbcStatusCode GetText(Handle* handle, const char* key, char* value, size_t* length,
                       AdbcError* error) noexcept {
  return Get(handle, key, length, error, [&](const std::string& text) {
    if (std::exchange(*length, text.size() + 1) <= text.size()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(NotNull(value, "output"));
    std::copy_n(text.c_str(), *length, value);
    return arrow::Status::OK();
  });
}

template <typename Handle, typename Number>
AdbcStatusCode GetNumber(Handle* handle, const char* key, Number* value,
                         AdbcError* error) noexcept {
  return Get(handle, key, value, error, [&](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto [rest, fault] = std::from_chars(text.data(), end, *value);
    if (fault == std::errc() && rest == end) return arrow::Status::OK();
    return Failure(ErrorCode::kTypeMismatch, "the option " + std::string(key) + " is text");
  });
}

template <typename Handle>
AdbcStatusCode GetBytes(Handle* handle, const char*, uint8_t*, size_t*, AdbcError* error) noexcept {
  return With(handle, error,
              [](auto&) { return Failure(ErrorCode::kUnknownSetting, "no option holds bytes"); });
}

}  // namespace bowstring::adbc
