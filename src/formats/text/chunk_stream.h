// Reading a text file in chunks of whole records, which threads can then parse in parallel.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/text/transcoder.h"
#include "io/input_file.h"
#include "vector/buffer.h"

namespace bowstring {

// Whole records. The file's last chunk ends in an added line break. Buffer::kPadding bytes after
// the text can be read.
struct Chunk {
  std::shared_ptr<const std::string> file_name;
  Buffer buffer;
  std::string_view text;
  int64_t first_line = 1;
  bool is_first = false;
  bool is_last = false;
  bool is_utf8 = false;

  // This is left to the thread that takes the chunk.
  Status CheckUtf8();

  // The line on which a part of the text starts.
  int64_t LineOf(std::string_view part) const;
  // Such as "line 7 of 'a.csv'", for where a part of the text starts.
  std::string Where(std::string_view part) const;
};

// How many bytes at the start of the text are whole records. `is_first` says that the file starts
// there.
using BoundaryFinder = std::function<size_t(std::string_view text, bool is_first)>;

inline bool IsLineBreak(char c) { return c == '\n' || c == '\r'; }

// A BoundaryFinder for records of one line each.
size_t WholeLines(std::string_view text, bool is_first = false);

class ChunkStream {
 public:
  static constexpr size_t kChunkSize = 512 << 10;

  // With no `encoding`, the text is UTF-8 or what its byte order mark says. `scanning` is as in
  // InputFile::OpenStream.
  static Result<ChunkStream> Open(const InputFile& file, std::string encoding,
                                  BoundaryFinder find_boundary,
                                  const TaskContext* scanning = nullptr);

  // Nothing after the last chunk.
  Result<std::optional<Chunk>> Next();

 private:
  // Adds bytes after the `filled` ones. Fewer than there is room for do not mean the end.
  Result<size_t> Read(std::span<char> buffer, size_t filled);

  std::shared_ptr<const std::string> name_;
  std::shared_ptr<arrow::io::InputStream> input_;
  std::optional<Transcoder> transcoder_;
  std::string encoding_;
  std::string converted_;
  BoundaryFinder find_boundary_;
  // What the last chunk left over, in its buffer.
  Chunk rest_{.is_first = true};
  bool input_has_ended_ = false;
  bool has_ended_ = false;
};

// A value as a message shows it: in quotes, and cut short if it is long.
std::string Excerpt(std::string_view value);

}  // namespace bowstring
