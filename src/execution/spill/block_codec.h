// Batches as bytes. Only the process that wrote them reads them, so they are trusted.
#pragma once

#include <span>

#include "common/error.h"
#include "vector/vector.h"

namespace bowstring {

struct EncodedBatch {
  Buffer buffer;
  size_t size = 0;
  // About how much memory the decoded batch takes.
  size_t decoded_bytes = 0;

  std::span<const char> bytes() const { return {buffer.as<char>(), size}; }
};

Result<EncodedBatch> Encode(const Batch& batch);

// Each column owns its memory. `bytes` is followed by Buffer::kPadding that can be read.
Result<Batch> Decode(std::span<const char> bytes);

}  // namespace bowstring
