#include "runtime/extension.h"

namespace bowstring {

Status ExtensionFailed(std::string_view who, const Status& cause) {
  return Diagnostic{.code = ErrorCode::kExtensionFailed,
                    .message = Concat(who, " failed: ", cause.message()),
                    .cause = cause}
      .ToStatus();
}

}  // namespace bowstring
