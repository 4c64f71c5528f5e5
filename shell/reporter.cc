#include "reporter.h"

#include <iostream>

#include <unistd.h>

#include "terminal.h"

namespace bowstring::shell {
namespace {

std::string ForPeople(const Diagnostic& diagnostic) {
  const std::string text = diagnostic.Render();
  const size_t label = text.find(':');
  const Terminal terminal(STDERR_FILENO);
  const std::string kind = text.substr(0, label);
  return (diagnostic.is_warning() ? terminal.Bold(kind) : terminal.Alarming(kind)) +
         text.substr(label);
}

}  // namespace

void Reporter::Report(const arrow::Status& failure) {
  if (!failure.ok()) Report(Diagnostic::From(failure));
}

void Reporter::Report(const Diagnostic& diagnostic) {
  if (format == "sarif") {
    kept_.push_back(diagnostic);
  } else if (format == "github") {
    std::cerr << FormatForGitHub(diagnostic) + '\n';
  } else {
    std::cerr << (format == "json" ? diagnostic.ToJson() : ForPeople(diagnostic)) + '\n';
  }
}

void Reporter::Finish() const {
  if (format == "sarif") std::cerr << FormatSarif(kept_) + '\n';
}

}  // namespace bowstring::shell
