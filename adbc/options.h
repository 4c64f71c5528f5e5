// What the options of databases, connections and statements have in common.
#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "errors.h"

namespace bowstring::adbc {

inline Diagnostic UnknownOption(std::string_view key) {
  return {.code = ErrorCode::kUnknownSetting,
          .message = "there is no option \"" + std::string(key) + "\""};
}

inline arrow::Status BadValue(std::string_view key, std::string_view value) {
  return Failure(ErrorCode::kInvalidArgument,
                 "the option " + std::string(key) + " cannot be \"" + std::string(value) + "\"");
}

// For an option that ADBC defines, and of whose values the engine has only one.
inline arrow::Status KeepFixed(std::string_view key, std::string_view value,
                               std::string_view fixed) {
  if (value == fixed) return arrow::Status::OK();
  return Failure(ErrorCode::kNotSupported,
                 "the option " + std::string(key) + " can only be " + std::string(fixed));
}

}  // namespace bowstring::adbc
