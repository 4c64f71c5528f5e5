#pragma once

#include <string_view>

#include "bowstring/export.h"

namespace bowstring {

/// \brief The version of the library, such as "0.1.0".
BOWSTRING_API std::string_view Version();

}  // namespace bowstring
