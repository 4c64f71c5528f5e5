#include "support/paths.h"

namespace bowstring {

std::string SourcePath(std::string_view relative) {
  return std::string(BOWSTRING_SOURCE_DIR "/").append(relative);
}

}  // namespace bowstring
