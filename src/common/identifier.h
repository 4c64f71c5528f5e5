// How names compare and how they are written.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bowstring {

// The key under which a name is looked up: its Unicode simple case folding.
std::string FoldCase(std::string_view name);

bool EqualsIgnoreCase(std::string_view a, std::string_view b);

// Whether SQL needs quotes round `word` to use it as a name.
bool IsReservedWord(std::string_view word);

// The name in double quotes, as messages show it.
std::string Quoted(std::string_view name);

// The name as SQL would spell it: quoted only if it has to be.
std::string QuoteIfNeeded(std::string_view name);

// A dotted name as SQL would spell it, such as `t."two words"`.
std::string JoinNameParts(std::span<const std::string> parts);

// The text as a SQL string literal.
std::string QuoteString(std::string_view text);

}  // namespace bowstring
