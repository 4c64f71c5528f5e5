// How names compare and how they are written.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

namespace bowstring {

// One part of a name, without its quotes, and where it was written.
struct Identifier {
  std::string text;
  Span span;
};

// A dotted name, such as s.t."two words".
using Name = std::vector<Identifier>;

Name ToName(std::vector<std::string> parts);
std::vector<std::string> Texts(std::span<const Identifier> name);
Span SpanOf(std::span<const Identifier> name);

// Splits a name that a program gave as text. Quotes are needed only round a part with a dot.
Result<Name> ParseName(std::string_view text);

// The key under which a name is looked up: its Unicode simple case folding.
std::string FoldCase(std::string_view name);

bool EqualsIgnoreCase(std::string_view a, std::string_view b);
bool ContainsIgnoreCase(std::span<const std::string> names, std::string_view name);

// Whether SQL needs quotes round `word` to use it as a name.
bool IsReservedWord(std::string_view word);

// The name in double quotes, as messages show it.
std::string Quoted(std::string_view name);

// The name as SQL would spell it: quoted only if it has to be.
std::string QuoteIfNeeded(std::string_view name);

// A dotted name as SQL would spell it, such as `t."two words"`.
std::string JoinNameParts(std::span<const std::string> parts);
std::string JoinNameParts(std::span<const Identifier> parts);

// The text as a SQL string literal.
std::string QuoteString(std::string_view text);

}  // namespace bowstring
