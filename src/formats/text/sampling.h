// The options and the way of sampling that CSV and JSON share.
#pragma once

#include <functional>
#include <string>

#include "formats/file_set.h"
#include "formats/text/chunk_stream.h"
#include "formats/text/type_inference.h"

namespace bowstring {

struct TextOptions {
  explicit TextOptions(OptionReader* options);

  // Empty means UTF-8, or what a file's byte order mark says.
  std::string encoding;
  TimeFormats formats;
  // The rows, of all files together, that types are guessed from. -1 means all.
  int64_t sample_size;
  bool ignore_errors;
};

// Takes a chunk of the sample, and returns its number of rows.
using ChunkObserver = std::function<Result<size_t>(Chunk)>;

// Shows `observe` a file's share of the sample, and its chunks in the InferenceSample.
// It goes on for as long as `wants_more`, which is told the bytes so far. Returns an estimate of
// the file's rows.
Result<double> SampleFile(const ReadRequest& request, const InputFile& file,
                          const TextOptions& options, const BoundaryFinder& find_boundary,
                          const ChunkObserver& observe,
                          const std::function<bool(size_t)>& wants_more);

}  // namespace bowstring
