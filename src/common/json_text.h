// Strings in JSON.
#pragma once

#include <string>
#include <string_view>

namespace bowstring {

// In quotes. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

}  // namespace bowstring
