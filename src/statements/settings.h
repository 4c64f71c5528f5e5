// Changing a session's settings. The host may do so as it likes; SQL cannot undo its confinement.
#pragma once

#include <cstdint>
#include <string_view>

#include "bowstring/options.h"
#include "common/error.h"

namespace bowstring {

enum class Setter : uint8_t { kHost, kSql };

Result<SessionOptions> WithSetting(const SessionOptions& before, std::string_view name,
                                   std::string_view value, Setter setter);

// Makes the host's allowed_directories what FileAccess takes.
Status PinAllowedFolders(SessionOptions* options);

}  // namespace bowstring
