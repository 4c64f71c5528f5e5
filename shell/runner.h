// Running SQL text and printing what comes of it.
#pragma once

#include <string>
#include <string_view>

#include <bowstring/api.h>

#include "output.h"

namespace bowstring::shell {

struct Runner {
  SessionContext session;
  OutputStyle output;
  std::string error_format = "text";
  bool timing = false;
  bool has_quit = false;
  int files_open = 0;

  // Statements, and dot commands on lines of their own. Each stops at the first failure.
  arrow::Status RunText(std::string text);
  arrow::Status RunFile(const std::string& path);
  arrow::Status RunStandardInput();

  void Report(const arrow::Status& failure) const;

 private:
  arrow::Status RunSql(std::string sql);
};

}  // namespace bowstring::shell
