// Paths as text, whether they are local or URLs.
#pragma once

#include <string>
#include <string_view>

namespace bowstring {

// Whether it starts with a scheme, as s3://bucket/key does.
bool IsUrl(std::string_view path);

// With one slash between the two.
std::string JoinPath(std::string_view folder, std::string_view relative);

}  // namespace bowstring
