#include "io/remote/object_store.h"

#include "common/identifier.h"

namespace bowstring {

Status NoExclusiveCreation(const std::string& url) {
  return Error(ErrorCode::kNotSupported, "cannot safely create ", QuoteString(url))
      .Detail("without conditional writes, two writers could each overwrite the other's file")
      .Hint("write to a local folder, or to an S3 server that obeys If-None-Match")
      .ToStatus();
}

}  // namespace bowstring
