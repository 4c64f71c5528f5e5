#include "formats/text/inference_sample.h"

#include <mutex>

#include "common/identifier.h"

namespace bowstring {
namespace {

constexpr size_t kMostExtraChunks = 4;

}  // namespace

Status InferenceSample::ReportWrongType(const Chunk& chunk, std::string_view value,
                                        std::string_view column, const LogicalType& type) {
  Add(chunk);
  return Error(ErrorCode::kWrongGuess, "column ", Quoted(column), " has ", Excerpt(value), " on ",
               chunk.Where(value))
      .Detail("from the first rows, it was taken to be ", type.name())
      .Hint("set types = {", QuoteString(column), ": 'VARCHAR'}, or sample_size = -1")
      .ToStatus();
}

Status InferenceSample::ReportNewKey(const Chunk& chunk, std::string_view place,
                                     std::string_view key) {
  Add(chunk);
  return Error(ErrorCode::kWrongGuess, "the key ", Quoted(key), " is new on ", chunk.Where(place))
      .Detail("the columns were taken from the first records")
      .Hint("set sample_size = -1, or name the columns with columns")
      .ToStatus();
}

void InferenceSample::Add(const Chunk& chunk) {
  const std::scoped_lock lock(mutex_);
  if (chunks_.size() < kMostExtraChunks) chunks_.push_back(chunk);
}

std::vector<Chunk> InferenceSample::All() const {
  const std::scoped_lock lock(mutex_);
  return chunks_;
}

std::vector<Chunk> InferenceSample::ChunksOf(const InputFile& file) const {
  std::vector<Chunk> chunks = All();
  std::erase_if(chunks, [&](const Chunk& chunk) { return *chunk.file_name != file.name(); });
  return chunks;
}

bool InferenceSample::needs_whole_files() const {
  const std::scoped_lock lock(mutex_);
  return chunks_.size() == kMostExtraChunks;
}

}  // namespace bowstring
