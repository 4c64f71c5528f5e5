// The order in which a project's files run. docs/projects.md has the rules.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "statements/session.h"
#include "tools/project/footprint.h"

namespace bowstring {

// A file or a text, which moves as a whole.
struct OrderInput {
  // Several, if it has `.read` in it.
  std::vector<const Footprint*> parts;
  // The files of one folder or glob share a number. It never falls from one input to the next.
  size_t group = 0;
  // Whether the user has given it its place, which it then keeps unless it would fail there.
  bool is_named = false;
};

// The places where a name is missing for a reason that is reported elsewhere.
class ExcusedNames {
 public:
  void Add(const Footprint& file, const std::unordered_set<std::string>& keys);
  // Whether the finding says only that such a name is missing.
  bool Covers(const Diagnostic& finding) const;

 private:
  std::unordered_map<TextPtr, std::vector<Span>> spans_;
};

struct FileOrder {
  // Places among the inputs: each once, even if there are cycles.
  std::vector<size_t> order;
  // A dependency_cycle for each set of files that need each other.
  std::vector<Diagnostic> cycles;
  // Leave out the findings that this covers.
  ExcusedNames excused;
};

// `session` tells which names exist before any file has run, and is not changed.
FileOrder OrderFiles(const Session& session, std::span<const OrderInput> inputs);

}  // namespace bowstring
