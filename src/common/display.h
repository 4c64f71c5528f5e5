// How text is made safe, measured and cut for a terminal.
#pragma once

#include <string>
#include <string_view>

#include "bowstring/format.h"  // IWYU pragma: export

namespace bowstring {

// At most `width` columns, with an ellipsis if anything is cut.
std::string Shortened(std::string_view text, size_t width);

}  // namespace bowstring
