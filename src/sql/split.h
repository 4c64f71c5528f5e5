// Cutting a script into statements for tools, so that a slip in one hides no other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/lexer.h"

namespace bowstring {

// The tokens of each statement that is not empty. For a script without syntax errors, they are
// LexStatement's.
std::vector<std::vector<Token>> SplitStatements(const std::string& text);

// The error, if SplitStatements has ended the statement where a semicolon is missing.
std::optional<Diagnostic> MissingSemicolon(const std::vector<Token>& tokens);

// Whether it starts a string, a quoted name or a comment that has no end.
bool IsUnclosed(const Token& token);

}  // namespace bowstring
