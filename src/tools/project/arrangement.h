// A project's inputs in the order in which they run, and checking them in that order.
#pragma once

#include <functional>
#include <vector>

#include "tools/project/order.h"
#include "tools/project/sources.h"

namespace bowstring {

struct Arrangement {
  static Result<Arrangement> Of(const Session& session, Sources* sources);

  std::vector<Input> inputs;
  std::vector<Diagnostic> cycles;
  ExcusedNames excused;

  // The inputs' parts, one after another.
  std::vector<Input::Part> Parts() const;
  // Their files, for a tool that needs all of the project. Fails with a cycle or an input's fault.
  Result<std::vector<SourceFile>> Files() const;

  // Fails only if it is cancelled.
  Result<std::vector<Diagnostic>> Check(const Session& session) const;
};

// Runs `body` so that CheckCancelled sees the session's stop. The timeout is only for statements.
Status RunCancellably(const Session& session, const std::function<Status()>& body);

}  // namespace bowstring
