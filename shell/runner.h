// Running SQL text and printing what comes of it.
#pragma once

#include <string>

#include <bowstring/api.h>

namespace bowstring::shell {

struct Runner {
  SessionContext session;
  std::string format = "table";
  std::string error_format = "text";
  bool timing = false;

  // Each stops at the first failure.
  arrow::Status RunText(std::string text);
  arrow::Status RunFile(const std::string& path);
  arrow::Status RunStandardInput();

  // Reads statements until the end of input, and goes on after failures.
  void Prompt();

  void Report(const arrow::Status& failure) const;
};

}  // namespace bowstring::shell
