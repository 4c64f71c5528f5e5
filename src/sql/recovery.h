// Parsing for tools, which go on after a syntax error. sql/parser/recovery.cc has the technique.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.h"
#include "syntax/statement.h"

namespace bowstring {

struct NameTrace;

// Where a recovered tree may differ from what was meant.
struct Damage {
  // What was skipped, with the names just before it, which may have been misread. An empty span is
  // the place of something that was missing.
  std::vector<Span> doubtful;
  // The queries that may have lost a part, such as a key of GROUP BY.
  std::vector<Span> queries;
  // Whether an alias or the keys of a join may have been lost.
  bool has_broken_from = false;
  bool has_nameless_cte = false;
  // If so, a name may have been read in the wrong scope.
  bool has_unpaired_brackets = false;
  // For that case: the names that the statement seems to give to anything.
  std::vector<std::string> declared;
};

struct ParsedStatement {
  // Nothing if not even its outline could be made out. With errors it needs a NameTrace: a missing
  // expression is a parameter without a name, and a missing table has unknown columns.
  std::optional<ast::Statement> syntax{};
  // Among them is the one that ParseStatement gives.
  std::vector<Diagnostic> errors{};
  Damage damage{};
};

ParsedStatement ParseWithRecovery(const std::vector<Token>& tokens);

// Whether the token is the keyword, or a slip away from it.
bool Resembles(const Token& token, std::string_view keyword);

// What the grammar takes a word for.
struct WordRole {
  enum class Kind : uint8_t {
    kOther,  // A keyword, or a new name.
    kValue,
    kTable,
    kTargetColumn,
    kJoinKey,
    kType,
  };

  Kind kind = Kind::kOther;
  // The table that the statement changes, if any.
  Name target{};
};

WordRole RoleOfWord(const std::vector<Token>& tokens, size_t word);

// follow_on.cc. Call these before and after binding the tree of a statement with errors.

// Gives the trace the syntax errors. With unpaired brackets, it needs an index too.
void StartTrace(const ParsedStatement& parsed, NameTrace* trace);
// Drops the findings that the damage may have caused. Gives what is left of `outcome`, the
// binder's.
Status DropFollowOns(const ParsedStatement& parsed, std::string_view source, const Status& outcome,
                     NameTrace* trace);

}  // namespace bowstring
