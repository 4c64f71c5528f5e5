// How the decoders of metadata fail. GuardRead catches these, and adds the file's name.
#pragma once

#include "common/error.h"

namespace bowstring::iceberg {

template <typename... Parts>
Failure Malformed(const Parts&... what) {
  return Failure(Error(ErrorCode::kInvalidArgument, what...).ToStatus());
}

template <typename... Parts>
Failure Unsupported(const Parts&... what) {
  return Failure(Status::NotImplemented(Concat(what...)));
}

}  // namespace bowstring::iceberg
