// What the parser keeps while it recovers from errors.
#pragma once

#include <vector>

#include "sql/parser/parser.h"

namespace bowstring::parser {

struct Recovery {
  // Pairs the brackets, and reports the tokens that are invalid.
  explicit Recovery(const std::vector<Token>& tokens);

  std::vector<Diagnostic> errors;
  Damage damage;

  // For each token, whether it is a closing bracket that nothing has opened.
  std::vector<bool> is_stray;
  bool has_unclosed_bracket = false;

  // Reported or not.
  size_t failures = 0;
  // The times that tokens were skipped or assumed, and that number when a hole last covered them.
  size_t repairs = 0;
  size_t covered_repairs = 0;
  // An error is reported only from the one token up to the other.
  size_t quiet_until = 0;
  size_t quiet_from = SIZE_MAX;
  // With unpaired brackets, only one token is reported for being out of place.
  bool has_misplaced_token = false;
  // Whether a table of the current query may be among the skipped tokens.
  bool has_lost_table = false;
  // The tokens that were last skipped.
  std::pair<size_t, size_t> skipped{};
  size_t bracketed_queries = 0;
  // The whole expressions inside those that are being parsed. A hole keeps them.
  NodeList operands;

  // For RoleOfWord.
  size_t word = SIZE_MAX;
  WordRole role;
};

// Whether the error is of the work rather than of the text, so that nothing can go on.
bool IsFatal(ErrorCode code);

}  // namespace bowstring::parser
