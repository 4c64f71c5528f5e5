// A database is one session. Its options are the session's settings.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <bowstring/api.h>

#include "errors.h"

namespace bowstring::adbc {

class Database {
 public:
  arrow::Status Init() {
    return std::exchange(is_initialized_, true) ? WrongState("the database is initialized already")
                                                : arrow::Status::OK();
  }

  arrow::Result<SessionContext> session() const {
    if (!is_initialized_) return WrongState("the database is not initialized");
    return session_;
  }

  arrow::Status SetOption(std::string_view key, std::string_view value) {
    const auto known = GetOption(key);
    return known.ok() ? session_.Set(key, value) : CannotSet(Diagnostic::From(known.status()));
  }

  arrow::Result<std::string> GetOption(std::string_view key) const {
    return session_.options().Get(key);
  }

 private:
  SessionContext session_;
  bool is_initialized_ = false;
};

}  // namespace bowstring::adbc
