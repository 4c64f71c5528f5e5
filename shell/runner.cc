#include "runner.h"

#include <chrono>
#include <filesystem>
#include <format>
#include <fstream>
#include <iostream>
#include <sstream>

#include "json.h"
#include "writers.h"

namespace bowstring::shell {
namespace {

std::string ReadAll(std::istream& input) {
  std::ostringstream text;
  text << input.rdbuf();
  return std::move(text).str();
}

}  // namespace

arrow::Status Runner::RunText(std::string text) {
  Script script = session.OpenScript(std::move(text));
  for (;;) {
    const auto start = std::chrono::steady_clock::now();
    const std::optional<DataFrame> frame = script.Next();
    if (!frame) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(frame->status());
    if (frame->has_result()) {
      ARROW_ASSIGN_OR_RAISE(const auto reader, frame->Stream());
      ARROW_RETURN_NOT_OK(Writers().at(format)(*reader));
    }
    if (!std::cout.flush()) return arrow::Status::IOError("cannot write to standard output");
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (timing) std::cerr << std::format("time: {:.3f} s\n", elapsed.count());
  }
}

arrow::Status Runner::RunFile(const std::string& path) {
  std::error_code ignored;
  std::ifstream file(path, std::ios::binary);
  if (file && !std::filesystem::is_directory(path, ignored)) return RunText(ReadAll(file));
  const bool exists = std::filesystem::exists(path, ignored);
  return Diagnostic{exists ? ErrorCode::kIoError : ErrorCode::kFileNotFound,
                    std::format("{} '{}'", exists ? "cannot read" : "there is no file", path)}
      .ToStatus();
}

arrow::Status Runner::RunStandardInput() { return RunText(ReadAll(std::cin)); }

void Runner::Prompt() {
  std::cerr << "bowstring " << Version()
            << ". End a statement with a semicolon, and leave with Ctrl-D.\n";
  std::string text;
  for (std::string line; std::cerr << (text.empty() ? "> " : ". "), std::getline(std::cin, line);) {
    text += line + '\n';
    if (Script::IsComplete(text)) Report(RunText(std::exchange(text, {})));
  }
  std::cerr << '\n';
  Report(RunText(text));
}

void Runner::Report(const arrow::Status& failure) const {
  if (failure.ok()) return;
  const Diagnostic diagnostic = Diagnostic::From(failure);
  std::cout.flush();
  std::cerr << (error_format == "json" ? JsonDiagnostic(diagnostic) : diagnostic.Render()) << '\n';
}

}  // namespace bowstring::shell
