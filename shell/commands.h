// The dot commands.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runner.h"

namespace bowstring::shell {

// Whether the text starts with a dot and a letter, after any spaces.
bool IsCommand(std::string_view text);

arrow::Status RunCommand(Runner* runner, std::string_view line);

// With their dots.
std::vector<std::string> CommandNames();

// If so, the shell reads and lists no files of its own accord.
bool HasConfinedFiles(const SessionContext& session);

}  // namespace bowstring::shell
