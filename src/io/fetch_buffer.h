// Memory for the bytes of a request.
#pragma once

#include <cstdint>
#include <memory>

namespace bowstring {

// The process keeps a few for later requests. Fresh memory on each of the many threads that fetch
// would cost more time, in page faults, than decoding the bytes does.
class FetchBuffer {
 public:
  // When it is destroyed, the process keeps at most `most_kept` bytes.
  FetchBuffer(int64_t size, int64_t most_kept);
  FetchBuffer(const FetchBuffer&) = delete;
  FetchBuffer& operator=(const FetchBuffer&) = delete;
  ~FetchBuffer();

  uint8_t* data() const { return bytes_.get(); }

 private:
  int64_t capacity_;
  int64_t most_kept_;
  std::unique_ptr<uint8_t[]> bytes_;
};

}  // namespace bowstring
