#pragma once

#include <string>
#include <string_view>

#include "bowstring/export.h"

namespace bowstring {

/// \brief The SQL or other text with a `*` for each byte of its secrets, so that it can be logged.
///
/// These are the values given to the settings that hold credentials and, in a URL, the user and
/// password and the values of parameters such as `X-Amz-Signature`, `sig` and `token`.
BOWSTRING_API std::string MaskSecrets(std::string_view text);

}  // namespace bowstring
