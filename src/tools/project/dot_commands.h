// The shell's commands in a script: lines that start with a dot, between statements.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "bowstring/diagnostic.h"

namespace bowstring {

// Their lines, without the line feeds.
std::vector<Span> FindDotCommands(std::string_view text);

// Without any quotes. Nothing if the line is another command than `.read`.
std::optional<std::string_view> PathToRead(std::string_view line);

bool Quits(std::string_view line);

}  // namespace bowstring
