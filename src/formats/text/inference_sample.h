// What scans have found out about files whose types were guessed from a sample.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "formats/text/chunk_stream.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {

// The chunks in which a guess failed. The next guess has them in its sample. Thread-safe.
class InferenceSample {
 public:
  void Add(const Chunk& chunk) {
    const std::scoped_lock lock(mutex_);
    if (chunks_.size() < kEnough) chunks_.push_back(chunk);
  }

  std::vector<Chunk> All() const {
    const std::scoped_lock lock(mutex_);
    return chunks_;
  }

  std::vector<Chunk> About(const InputFile& file) const {
    std::vector<Chunk> about = All();
    std::erase_if(about, [&](const Chunk& chunk) { return *chunk.file_name != file.name(); });
    return about;
  }

  // After several failures, one look at everything is cheaper than more scans.
  bool calls_for_whole_files() const {
    const std::scoped_lock lock(mutex_);
    return chunks_.size() == kEnough;
  }

 private:
  static constexpr size_t kEnough = 4;

  mutable ForkSafeMutex mutex_;
  std::vector<Chunk> chunks_;
};

}  // namespace bowstring
