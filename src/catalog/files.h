// Between what users say about files and the readers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "binder/relation.h"
#include "tables/file_source.h"

namespace bowstring {

using SourcePtr = std::shared_ptr<FileSource>;

// A list is a list, a struct is a list by name, and anything else is its text.
Result<FileOption> ToFileOption(const Value& value);
Result<FileOptions> ToFileOptions(const std::map<std::string, Value>& values);

// `context` gives a declared TIMESTAMPTZ its zone.
Result<SourcePtr> MakeFileSource(const std::vector<std::string>& paths,
                                 std::optional<FileFormat> format, const FileOptions& options,
                                 const FileAccess& access, const BindContext& context,
                                 DeclaredColumns declared = {});

// Whether running the plan can fail with wrong_guess.
bool HasGuessedTypes(const PlanPtr& plan);

// Runs `attempt`, and runs it again for as long as it fails with wrong_guess. It is told whether
// to plan anew, and has to have had no effect.
template <typename Attempt>
auto WithWiderTypes(Attempt attempt, bool can_plan_anew) -> decltype(attempt(false)) {
  // Each file is read whole after a few failures, so only files that keep changing come this far.
  constexpr int kMostAttempts = 32;
  const auto code_of = [](const auto& outcome) {
    return Diagnostic::From(arrow::ToStatus(outcome)).code;
  };
  auto outcome = attempt(false);
  for (int i = 1; can_plan_anew && i < kMostAttempts && !outcome.ok() &&
                  code_of(outcome) == ErrorCode::kWrongGuess;
       ++i) {
    auto next = attempt(true);
    // Handles do not reach into a plan that has gained columns.
    if (!next.ok() && code_of(next) == ErrorCode::kUnknownColumn) break;
    if (!next.ok() && code_of(next) == ErrorCode::kTypeMismatch) {
      Diagnostic cause = Diagnostic::From(arrow::ToStatus(outcome));
      cause.detail += "; with a type that holds this too, " + arrow::ToStatus(next).message();
      cause.hint = "set nullstr if the value means NULL, or set types and use TRY_CAST";
      return cause.ToStatus();
    }
    outcome = std::move(next);
  }
  return outcome;
}

}  // namespace bowstring
