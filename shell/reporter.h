// Writing errors and warnings to standard error, in the format that was asked for.
#pragma once

#include <string>
#include <vector>

#include <bowstring/api.h>

namespace bowstring::shell {

class Reporter {
 public:
  std::string format = "text";

  void Report(const arrow::Status& failure);
  void Report(const Diagnostic& diagnostic);
  // A SARIF log is one document, so it is written only now.
  void Finish() const;

 private:
  std::vector<Diagnostic> kept_;
};

}  // namespace bowstring::shell
