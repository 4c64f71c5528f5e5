#include "runner.h"

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "commands.h"

namespace bowstring::shell {
namespace {

using arrow::Status;

// Of the first line at or after `from` that is a dot command outside any statement.
size_t FindCommand(std::string_view text, size_t from) {
  for (size_t line = from; line < text.size();
       line = std::min(text.find('\n', line), text.size()) + 1) {
    if (IsCommand(text.substr(line)) && Script::IsComplete(text.substr(from, line - from)))
      return line;
  }
  return text.size();
}

// A view's failure points into the text that defined it, which may be another.
Status InFile(const Status& failure, const std::string& sql, const std::string& file) {
  if (failure.ok()) return failure;
  Diagnostic diagnostic = Diagnostic::From(failure);
  if (diagnostic.source != nullptr && *diagnostic.source == sql) diagnostic.file = file;
  return diagnostic.ToStatus();
}

}  // namespace

std::string ReadAll(std::istream& input) {
  std::ostringstream text;
  text << input.rdbuf();
  return std::move(text).str();
}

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
    if (timing) std::cerr << fmt::format("time: {:.3f} s\n", elapsed.count());
  }
  return Diagnostic{ErrorCode::kCancelled, "any further statements were cancelled"}.ToStatus();
}

Status Runner::RunText(std::string text, const std::string& file) {
  constexpr int kDeepest = 32;
  if (texts_open_ == kDeepest)
    return Diagnostic{ErrorCode::kLimitExceeded, ".read is nested too deeply"}.ToStatus();
  ++texts_open_;
  if (constexpr std::string_view kMark = "\uFEFF"; text.starts_with(kMark))
    text.erase(0, kMark.size());
  Status status;
  for (size_t done = 0; done < text.size() && !has_quit && status.ok();) {
    const size_t command = FindCommand(text, done);
    if (const std::string sql = text.substr(0, command); command > done)
      status = InFile(RunSql(sql), sql, file);
    const size_t end = std::min(text.find('\n', command), text.size());
    if (command < end && status.ok())
      status = RunCommand(this, text.substr(command, end - command));
    // What has run is blanked out, so that later errors have their right lines.
    for (; done < end; ++done) text[done] = text[done] == '\n' ? '\n' : ' ';
  }
  --texts_open_;
  return status;
}

Status Runner::RunFile(const std::string& path) {
  std::error_code ignored;
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path, ignored)) {
    const bool exists = std::filesystem::exists(path, ignored);
    return Diagnostic{exists ? ErrorCode::kIoError : ErrorCode::kFileNotFound,
                      fmt::format("{} '{}'", exists ? "cannot read" : "there is no file", path)}
        .ToStatus();
  }
  return RunText(ReadAll(file), path);
}

}  // namespace bowstring::shell
