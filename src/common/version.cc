#include "bowstring/version.h"

namespace bowstring {

std::string_view Version() { return BOWSTRING_VERSION; }

}  // namespace bowstring
