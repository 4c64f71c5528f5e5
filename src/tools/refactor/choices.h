// The ways in which a statement might be edited, and the search for the mildest that will do.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sql/lexer.h"

namespace bowstring {

// One place in a statement.
struct Choice {
  // Each is a set of edits, which may be empty. The first is the mildest, and the last the one that
  // depends least on what is round it.
  std::vector<std::vector<Fix>> options;
  size_t taken = 0;
};

// The edits of the options that are taken, in the order of the text. One that lies within another
// is dropped, and the comments in a replaced text are kept after it.
std::vector<Fix> EditsOf(const std::vector<Choice>& choices, const std::string& text,
                         const std::vector<Token>& tokens);

// The text of `span`, with those of the edits that lie within it.
std::string EditedText(const std::string& text, Span span, const std::vector<Fix>& edits);

// Takes options for which `works` is true, or returns false. It starts from the last option of
// each choice, and then makes them milder in their order, as long as `most_trials` last.
bool TakeMildest(std::vector<Choice>* choices, size_t most_trials,
                 const std::function<bool()>& works);

}  // namespace bowstring
