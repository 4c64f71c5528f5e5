#include "runner.h"

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include <fmt/format.h>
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
    if (timing) std::cerr << fmt::format("time: {:.3f} s\n", elapsed.count());
  }
  return Diagnostic{ErrorCode::kCancelled, "any further statements were cancelled"}.ToStatus();
}

Diagnostic Runner::InFile(Diagnostic diagnostic, const std::string& sql) const {
  if (diagnostic.source != nullptr && *diagnostic.source == sql) diagnostic.file = file_;
  return diagnostic;
}

Status Runner::Examine(const std::string& sql, size_t done) {
  if (!checker_) checker_.emplace(session);
  std::vector<Diagnostic> found;
  if (task == Task::kCheck) {
    found = checker_->Check(sql);
  } else if (const auto rewritten = checker_->Qualify(sql); !rewritten.ok()) {
    found = {Diagnostic::From(rewritten.status())};
  } else if (is_printing()) {
    qualified += rewritten->substr(done);
  }
  for (const Diagnostic& diagnostic : found) {
    Report(InFile(diagnostic, sql));
    has_faults |= !diagnostic.is_warning();
  }
  return Status::OK();
}

Status Runner::RunLine(const std::string& command) {
  if (is_printing()) qualified += command;
  std::string word;
  std::istringstream(command) >> word;
  if (task == Task::kRun) return RunCommand(this, command);
  const Status status = word == ".read" ? RunCommand(this, command) : Status::OK();
  Report(status);
  has_faults |= !status.ok();
  return Status::OK();
}

Status Runner::RunText(std::string text) {
  constexpr int kDeepest = 32;
  if (texts_open_ == kDeepest)
    return Diagnostic{ErrorCode::kLimitExceeded, ".read is nested too deeply"}.ToStatus();
  ++texts_open_;
  const size_t printed = qualified.size();
  if (is_printing()) qualified += std::exchange(separator_, "");
  if (constexpr std::string_view kMark = "\uFEFF"; text.starts_with(kMark)) {
    if (is_printing() && printed == 0) qualified = kMark;
    text.erase(0, kMark.size());
  }
  Status status;
  for (size_t done = 0; done < text.size() && !has_quit && status.ok();) {
    const size_t command = FindCommand(text, done);
    if (const std::string sql = text.substr(0, command); command > done) {
      status = task == Task::kRun ? RunSql(sql) : Examine(sql, done);
      if (!status.ok()) status = InFile(Diagnostic::From(status), sql).ToStatus();
    }
    // Keeps the next text out of this one's last statement or comment.
    if (is_printing()) {
      separator_ = text.ends_with('\n') ? "" : "\n";
      if (!Script::IsComplete(std::string_view(text).substr(done, command - done)))
        separator_ += ";\n";
    }
    const size_t end = std::min(text.find('\n', command), text.size());
    if (command < end && status.ok()) status = RunLine(text.substr(command, end - command));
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
  std::string outer = std::exchange(file_, path);
  Status status = RunText(ReadAll(file));
  file_ = std::move(outer);
  return status;
}

Status Runner::RunStandardInput() { return RunText(ReadAll(std::cin)); }

void Runner::Report(const Status& failure) const {
  if (!failure.ok()) Report(Diagnostic::From(failure));
}

void Runner::Report(const Diagnostic& diagnostic) const {
  if (error_format == "json") {
    std::cerr << diagnostic.ToJson() << '\n';
    return;
  }
  const std::string text = diagnostic.Render();
  const size_t label = text.find(':');
  const Terminal terminal(STDERR_FILENO);
  const std::string kind = text.substr(0, label);
  std::cerr << (diagnostic.is_warning() ? terminal.Bold(kind) : terminal.Alarming(kind)) +
                   text.substr(label) + '\n';
}

}  // namespace bowstring::shell
