// Running SQL text and printing what comes of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <bowstring/api.h>

#include "output.h"

namespace bowstring::shell {

struct Runner {
  // With the last two, nothing runs but `.read`, and a failure does not stop a text.
  enum class Task : uint8_t { kRun, kCheck, kQualify };

  Task task = Task::kRun;
  SessionContext session;
  OutputStyle output;
  std::string error_format = "text";
  bool timing = false;
  bool has_quit = false;
  // Whether checking or qualifying has found an error.
  bool has_faults = false;
  // What qualifying has made of the texts so far.
  std::string qualified;

  // Statements, and dot commands on lines of their own. Each stops at the first failure.
  arrow::Status RunText(std::string text);
  arrow::Status RunFile(const std::string& path);
  arrow::Status RunStandardInput();

  void Report(const arrow::Status& failure) const;
  void Report(const Diagnostic& diagnostic) const;

 private:
  arrow::Status RunSql(std::string sql);
  // Its first `done` bytes are blank.
  arrow::Status Examine(const std::string& sql, size_t done);
  arrow::Status RunLine(const std::string& command);
  // A view's failure points into the text that defined it, which may be another.
  Diagnostic InFile(Diagnostic diagnostic, const std::string& sql) const;
  // Whether the text is one that is to be printed qualified, and not one that it reads.
  bool is_printing() const { return task == Task::kQualify && texts_open_ == 1; }

  std::optional<Checker> checker_;
  std::string file_;
  std::string separator_;
  int texts_open_ = 0;
};

}  // namespace bowstring::shell
