#include "io/remote/object_store.h"

#include <random>

#include <fmt/format.h>

#include "common/identifier.h"

namespace bowstring {

Status NoExclusiveCreation(const std::string& url) {
  return Error(ErrorCode::kNotSupported, "cannot safely create ", QuoteString(url))
      .Detail("without conditional writes, two writers could each overwrite the other's file")
      .Hint("write to a local folder, or to an S3 server that obeys If-None-Match")
      .ToStatus();
}

std::string UniqueId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace bowstring
