#include "prompt.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "commands.h"
#include "completion.h"
#include "line_editor.h"

namespace bowstring::shell {
namespace {

std::string HistoryPath() {
  if (const char* chosen = std::getenv("BOWSTRING_HISTORY")) return chosen;
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::filesystem::path(home) / ".bowstring_history" : "";
}

bool IsComplete(std::string_view text) { return IsCommand(text) || Script::IsComplete(text); }

}  // namespace

void Prompt(Runner* runner) {
  std::cerr << "bowstring " << Version() << ". End a statement with a semicolon. .help has more.\n";
  LineEditor editor({IsComplete, std::bind_front(CompleteInput, runner->session)}, HistoryPath());
  std::string text;
  while (!runner->has_quit) {
    const std::optional<std::string> input = editor.Read();
    if (!input) break;
    // Where the terminal cannot be edited on, input comes a line at a time.
    text = input->empty() ? "" : text + *input + '\n';
    if (IsComplete(text)) runner->errors.Report(runner->RunText(std::exchange(text, {})));
  }
}

}  // namespace bowstring::shell
