// Cutting SQL text into tokens.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bowstring/diagnostic.h"

namespace bowstring {

struct Token {
  enum class Kind : uint8_t {
    kWord,  // A keyword or a bare name.
    kQuotedName,
    kNumber,
    kString,
    kBinary,
    kParameter,  // $name, $1, or ? with no text.
    kSymbol,
    kInvalid,  // The text says why.
    kTooMuch,  // Stands for all of a statement that is beyond a limit. The text says which.
    kEnd,      // A semicolon, or with an empty span the end of the text.
  };

  Kind kind = Kind::kEnd;
  // Without quotes and escapes.
  std::string text;
  // What the parser compares with: a word in lower case, a symbol, or nothing.
  std::string key;
  Span span;
};

// 1 for an opening bracket of any kind, and -1 for a closing one.
int NestingOf(const Token& token);

// The tokens of the statement at `*position`, which moves past it. The last is kEnd.
// Now and then it is a CheckCancelled.
std::vector<Token> LexStatement(std::string_view sql, size_t* position);

}  // namespace bowstring
