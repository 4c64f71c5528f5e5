// A database is one session. Its options are the session's settings, and its folder.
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
    if (is_initialized_) return WrongState("the database is initialized already");
    if (!folder_.empty() && folder_ != ":memory:") ARROW_RETURN_NOT_OK(session_.Attach(folder_));
    is_initialized_ = true;
    return arrow::Status::OK();
  }

  arrow::Result<SessionContext> session() const {
    if (!is_initialized_) return WrongState("the database is not initialized");
    return session_;
  }

  arrow::Status SetOption(std::string_view key, std::string_view value) {
    if (NamesFolder(key)) {
      if (is_initialized_) return WrongState("the database is initialized already");
      folder_ = value;
      return arrow::Status::OK();
    }
    const auto known = GetOption(key);
    return known.ok() ? session_.Set(key, value) : CannotSet(Diagnostic::From(known.status()));
  }

  arrow::Result<std::string> GetOption(std::string_view key) const {
    if (NamesFolder(key)) return std::string(folder_);
    return session_.options().Get(key);
  }

 private:
  static bool NamesFolder(std::string_view key) { return key == "uri" || key == "path"; }

  SessionContext session_;
  // Of Delta tables, which is the default catalog. Empty for none.
  std::string folder_;
  bool is_initialized_ = false;
};

}  // namespace bowstring::adbc
