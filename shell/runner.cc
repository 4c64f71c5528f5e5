#include "runner.h"

#include <chrono>
#include <filesystem>
#include <format>
#include <fstream>
#include <iostream>
#include <sstream>

#include <unistd.h>

#include "commands.h"

namespace bowstring::shell {
namespace {

using arrow::Status;

std::string ReadAll(std::istream& input) {
  std::ostringstream text;
  text << input.rdbuf();
  return std::move(text).str();
}

// Of the first line at or after `from` that is a dot command outside any statement.
size_t FindCommand(std::string_view text, size_t from) {
  for (size_t line = from; line < text.size();
       line = std::min(text.find('\n', line), text.size()) + 1) {
    if (IsCommand(text.substr(line)) && Script::IsComplete(text.substr(from, line - from)))
      return line;
  }
  return text.size();
}

}  // namespace

Status Runner::RunSql(std::string sql) {
  Script script = session.OpenScript(std::move(sql));
  for (std::optional<Watch> watch; !watch || !Watch::WasInterrupted();) {
    // The bar of a statement that has written to the terminal stays hidden, so each has its own.
    watch.emplace(session);
    const auto start = std::chrono::steady_clock::now();
    const std::optional<DataFrame> frame = script.Next();
    if (!frame) return Status::OK();
    ARROW_RETURN_NOT_OK(frame->status());
    if (frame->has_result()) ARROW_RETURN_NOT_OK(Print(*frame, output, &*watch));
    watch->HideProgress();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (timing) std::cerr << std::format("time: {:.3f} s\n", elapsed.count());
  }
  return Diagnostic{ErrorCode::kCancelled, "any further statements were cancelled"}.ToStatus();
}

Status Runner::RunText(std::string text) {
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  for (size_t done = 0; done < text.size() && !has_quit;) {
    const size_t command = FindCommand(text, done);
    if (command > done) ARROW_RETURN_NOT_OK(RunSql(text.substr(0, command)));
    const size_t end = std::min(text.find('\n', command), text.size());
    if (command < end) ARROW_RETURN_NOT_OK(RunCommand(this, text.substr(command, end - command)));
    // What has run is blanked out, so that later errors have their right lines.
    for (; done < end; ++done) text[done] = text[done] == '\n' ? '\n' : ' ';
  }
  return Status::OK();
}

Status Runner::RunFile(const std::string& path) {
  constexpr int kDeepest = 32;
  if (files_open == kDeepest)
    return Diagnostic{ErrorCode::kLimitExceeded, ".read is nested too deeply"}.ToStatus();
  std::error_code ignored;
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path, ignored)) {
    const bool exists = std::filesystem::exists(path, ignored);
    return Diagnostic{exists ? ErrorCode::kIoError : ErrorCode::kFileNotFound,
                      std::format("{} '{}'", exists ? "cannot read" : "there is no file", path)}
        .ToStatus();
  }
  ++files_open;
  Status status = RunText(ReadAll(file));
  --files_open;
  return status;
}

Status Runner::RunStandardInput() { return RunText(ReadAll(std::cin)); }

void Runner::Report(const Status& failure) const {
  if (failure.ok()) return;
  const Diagnostic diagnostic = Diagnostic::From(failure);
  if (error_format == "json") {
    std::cerr << diagnostic.ToJson() << '\n';
    return;
  }
  const std::string text = Harmless(diagnostic.Render(), "\n");
  const size_t label = text.find(':');
  std::cerr << Terminal(STDERR_FILENO).Alarming(text.substr(0, label)) << text.substr(label)
            << '\n';
}

}  // namespace bowstring::shell
