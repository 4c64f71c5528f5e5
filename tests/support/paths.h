#pragma once

#include <string>
#include <string_view>

namespace bowstring {

/// \brief The absolute path of a file in the checkout, such as "docs/functions.md".
std::string SourcePath(std::string_view relative);

}  // namespace bowstring
