// JSON is text that has been checked to be JSON. It keeps its spelling, and compares by it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bowstring {

// The text of a JSON string, without its quotes and escapes. Nothing if `json` is not a string.
std::optional<std::string> JsonStringValue(std::string_view json);

}  // namespace bowstring
