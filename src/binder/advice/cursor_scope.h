// What can be named at one place in a statement, as the binder sees it there. For completion.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binder/advice/lookup_context.h"

namespace bowstring {

class Binder;
struct Environment;

struct CursorScope {
  // Of the word. The tool gives these two.
  Span span;
  // The names and dots before the word.
  Name qualifier{};

  // Whether the binder has come by. The innermost expression around the word counts.
  bool is_found = false;
  // It has only scopes. The first holds the parameters of lambdas.
  LookupContext here{};
  // Which of those scopes is of a macro's parameters, if any.
  std::optional<size_t> macro_depth{};
  // The select aliases that this clause may use.
  std::vector<SQLField> aliases{};
  // Of what stands before the dot, if that is a value.
  std::optional<LogicalType> structure{};
  std::vector<std::string> ctes{};
  // The columns that both sides of a join have.
  std::vector<SQLField> join_keys{};
};

// Null unless a tool is waiting for the scope of a word within `span`.
CursorScope* CursorIn(const Environment& environment, Span span);

// For an expression at `span` that the binder has come to.
void NoteScope(Binder* binder, Span span);

}  // namespace bowstring
