// Compiled regular expressions, for the functions that match with them.
#pragma once

#include <string_view>

#include <re2/re2.h>

#include "common/error.h"

namespace bowstring {

// The result is good until this thread's next call.
Result<const RE2*> Compiled(std::string_view pattern, std::string_view flags = "");

}  // namespace bowstring
