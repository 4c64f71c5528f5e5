#pragma once

#include <string_view>

namespace bowstring {

/// \brief The version of the library, such as "0.1.0".
std::string_view Version();

}  // namespace bowstring
