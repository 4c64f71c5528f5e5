// Chunking. The stream fills a buffer of kChunkSize bytes, decompressed and converted to UTF-8, and
// asks the format's BoundaryFinder how much of it is whole records. That much is the chunk, and the
// rest is copied to the start of the next buffer. If no record ends in the buffer, it doubles, up
// to kLongestRecord. A line break is added at the end of the file, so the last record needs none.
//
// So every chunk starts at a record, and can be parsed without knowing what came before. Reading,
// finding the boundary and counting lines are the only serial steps; checking the UTF-8 and parsing
// are left to the thread that takes the chunk. A chunk owns its buffer, and can outlive the stream.
#include "formats/text/chunk_stream.h"

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/utf8.h>

#include "common/identifier.h"
#include "formats/file_limits.h"
#include "functions/text/utf8.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// `text` does not end between a CR and its LF.
int64_t CountLines(std::string_view text) {
  uint32_t count = text.ends_with('\r') || text.ends_with('\n') ? 1 : 0;
  // Without branches, so that it is vectorised.
  const auto is = [&](size_t i, char c) -> uint8_t { return text[i] == c ? 1 : 0; };
  for (size_t i = 0; i + 1 < text.size(); ++i)
    count += is(i, '\n') | (is(i, '\r') & ~is(i + 1, '\n'));
  return count;
}

// For a byte order mark and a line break.
constexpr size_t kRoomForEnds = 8;

Status TooLong(const Chunk& chunk) {
  return Error(ErrorCode::kLimitExceeded, "the record on ", chunk.Where(chunk.text),
               " is longer than ", kLongestRecord >> 20, " MiB")
      .Detail("a quote or a bracket may never be closed")
      .ToStatus();
}

}  // namespace

Status Chunk::CheckUtf8() {
  arrow::util::InitializeUTF8();
  if (std::exchange(is_utf8, true) || arrow::util::ValidateUTF8(text)) return Status::OK();
  std::string_view rest = text;
  for (size_t end = 0; arrow::util::ValidateUTF8(rest.substr(0, end = rest.find_first_of("\r\n")));)
    rest.remove_prefix(end + 1);
  return Error(ErrorCode::kInvalidFile, Where(rest), " is not UTF-8")
      .Hint("set the file's encoding, such as encoding = 'windows-1252' for Western Windows")
      .ToStatus();
}

int64_t Chunk::LineOf(std::string_view part) const {
  return first_line + CountLines({text.begin(), part.begin()});
}

std::string Chunk::Where(std::string_view part) const {
  return Concat("line ", LineOf(part), " of ", QuoteString(*file_name));
}

size_t WholeLines(std::string_view text, bool) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.rend() - std::find_if(text.rbegin(), text.rend(), IsLineBreak);
}

Result<ChunkStream> ChunkStream::Open(const InputFile& file, std::string encoding,
                                      BoundaryFinder find_boundary, const TaskContext* scanning) {
  ChunkStream stream;
  stream.name_ = std::make_shared<const std::string>(file.name());
  stream.find_boundary_ = std::move(find_boundary);
  ASSIGN_OR_RETURN(stream.input_, file.OpenStream(scanning));
  ASSIGN_OR_RETURN(const std::string start, file.ReadStart(4));
  const std::string wide = WideEncodingOf(start);
  const bool has_mark = start.find('\xFF') != std::string::npos;
  // Its ASCII letters and zero bytes would pass for UTF-8.
  if (encoding.empty() && !wide.empty() && !has_mark) {
    return Error(ErrorCode::kInvalidFile, QuoteString(file.name()), " is not UTF-8")
        .Detail("it starts with zero bytes, and has no byte order mark")
        .Hint("set the file's encoding, such as encoding = ", QuoteString(wide))
        .ToStatus();
  }
  if (encoding.empty() || (EqualsIgnoreCase(encoding, "utf-16") && !wide.empty())) encoding = wide;
  if (!encoding.empty() && !EqualsIgnoreCase(encoding, "utf-8")) {
    ASSIGN_OR_RETURN(stream.transcoder_, Transcoder::From(encoding));
  }
  stream.encoding_ = std::move(encoding);
  return stream;
}

Result<size_t> ChunkStream::Read(std::span<char> buffer, size_t filled) {
  char* const out = buffer.data() + filled;
  const size_t most = buffer.size() - filled;
  if (!transcoder_) {
    ASSIGN_OR_RETURN(const size_t count, input_->Read(static_cast<int64_t>(most), out));
    input_has_ended_ = count < most;
    return count;
  }
  if (converted_.empty()) {
    ASSIGN_OR_RETURN(const auto bytes, input_->Read(kChunkSize / 4));
    const bool is_sound = bytes->size() > 0
                              ? transcoder_->Convert(std::string_view(*bytes), &converted_)
                              : transcoder_->Finish(&converted_);
    if (!is_sound) {
      const int64_t line =
          rest_.first_line + CountLines(std::string(buffer.data(), filled) + converted_);
      return Status::Invalid("line ", line, " is not in the encoding ", encoding_);
    }
    input_has_ended_ = bytes->size() == 0 && converted_.empty();
  }
  const size_t count = converted_.copy(out, most);
  converted_.erase(0, count);
  return count;
}

Result<std::optional<Chunk>> ChunkStream::Next() {
  if (has_ended_) return std::nullopt;
  Chunk chunk = rest_;
  chunk.file_name = name_;
  chunk.is_utf8 = transcoder_.has_value();
  size_t whole = 0;
  while (whole == 0) {
    size_t size = chunk.text.size();
    if (size > kLongestRecord) return TooLong(chunk);
    CheckCancelled();
    const size_t capacity = std::clamp(2 * size, kChunkSize, kLongestRecord + kRoomForEnds);
    Buffer buffer = Buffer::Allocate(capacity + 1);
    char* const bytes = buffer.as<char>();
    chunk.text.copy(bytes, size);
    while (size < capacity && !input_has_ended_) {
      ASSIGN_OR_RETURN(const size_t count,
                       GuardRead(*name_, [&] { return Read({bytes, capacity}, size); }));
      size += count;
    }
    // DOS ends a file with Ctrl-Z.
    if (input_has_ended_ && size > 0 && bytes[size - 1] == '\x1A') --size;
    if (input_has_ended_) bytes[size++] = '\n';
    chunk.buffer = std::move(buffer);
    chunk.text = {bytes, size};
    if (chunk.is_first && chunk.text.starts_with(kByteOrderMark))
      chunk.text.remove_prefix(kByteOrderMark.size());
    whole = input_has_ended_ ? chunk.text.size() : find_boundary_(chunk.text, chunk.is_first);
  }
  has_ended_ = chunk.is_last = input_has_ended_;
  rest_ = {.buffer = chunk.buffer, .text = chunk.text.substr(whole)};
  chunk.text = chunk.text.substr(0, whole);
  rest_.first_line = chunk.first_line + CountLines(chunk.text);
  return chunk;
}

std::string Excerpt(std::string_view value) {
  const size_t size = PrefixSize(value, 80);
  return QuoteString(value.substr(0, size)) + (size < value.size() ? "..." : "");
}

}  // namespace bowstring
