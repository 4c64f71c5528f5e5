// Running SQL text and printing what comes of it.
#pragma once

#include <istream>
#include <string>

#include <bowstring/api.h>

#include "output.h"
#include "reporter.h"

namespace bowstring::shell {

struct Runner {
  SessionContext session;
  OutputStyle output;
  Reporter errors;
  bool timing = false;
  bool has_quit = false;

  // Statements, and dot commands on lines of their own. Each stops at the first failure. `file` is
  // where the text is from.
  arrow::Status RunText(std::string text, const std::string& file = "");
  arrow::Status RunFile(const std::string& path);

 private:
  arrow::Status RunSql(std::string sql);

  int texts_open_ = 0;
};

std::string ReadAll(std::istream& input);

}  // namespace bowstring::shell
