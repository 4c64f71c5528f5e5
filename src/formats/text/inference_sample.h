// The reader's whole part in a wrong guess of a CSV or JSON type.
//
// Types are inferred from the first rows, so a scan may meet a value that its column's type cannot
// hold. It then adds that chunk to the source's InferenceSample, and fails with wrong_guess. When
// the source is opened again, the chunk is sampled too, and so the types are wider. Running the
// query again is up to the caller.
#pragma once

#include <string_view>
#include <vector>

#include "formats/text/chunk_stream.h"
#include "runtime/fork_safe_mutex.h"
#include "types/logical_type.h"

namespace bowstring {

// The chunks that inference looks at besides the first rows of each file. Thread-safe.
class InferenceSample {
 public:
  // These add the chunk, and return the wrong_guess error. `value` and `place` are within the
  // chunk's text.
  Status ReportWrongType(const Chunk& chunk, std::string_view value, std::string_view column,
                         const LogicalType& type);
  Status ReportNewKey(const Chunk& chunk, std::string_view place, std::string_view key);

  // For a chunk that another process has reported.
  void Add(const Chunk& chunk);

  std::vector<Chunk> All() const;
  std::vector<Chunk> ChunksOf(const InputFile& file) const;

  // After several failures, sampling everything once is cheaper than more scans that fail.
  bool needs_whole_files() const;

 private:
  mutable ForkSafeMutex mutex_;
  std::vector<Chunk> chunks_;
};

}  // namespace bowstring
