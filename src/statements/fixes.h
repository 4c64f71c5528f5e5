// Trying the fixes of a statement's errors, so that only those which work are offered.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/error.h"

namespace bowstring {

class FixPlanner {
 public:
  // All the errors of one statement, found without running it.
  using FindErrors = std::function<std::vector<Diagnostic>(const std::string& sql)>;

  enum class Goal : uint8_t {
    kOwnFault,        // The statement's other errors are reported too, with fixes of their own.
    kWholeStatement,  // Only this error is, so a fix also settles the other ambiguous names.
  };

  // `statement` is its place in `source`.
  FixPlanner(const std::string& source, Span statement, Goal goal, FindErrors find_errors);

  // Leaves the error the fixes that work best, and a hint that agrees with them.
  void Plan(Diagnostic* error);

 private:
  struct Draft;
  struct Trial;

  Trial Try(const Diagnostic& error, const Fix& fix);
  std::optional<Draft> Complete(const Diagnostic& error, const Draft& draft, const Fix& first);
  std::optional<Draft> Edited(const Draft& draft, const Fix& edit);
  // The positions among the draft's faults of those that the statement did not have before.
  std::vector<size_t> NewFaults(const Diagnostic& error, const Draft& draft);

  const std::string& source_;
  Span statement_;
  Goal goal_;
  FindErrors find_errors_;
  std::optional<std::vector<Diagnostic>> original_faults_;
  // The bytes of SQL that may still be planned.
  size_t budget_;
};

}  // namespace bowstring
