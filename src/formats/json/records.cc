#include "formats/json/records.h"

#include "common/identifier.h"
#include "functions/convert/text_cursor.h"

namespace bowstring {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpaces = " \t\r\n";
constexpr std::string_view kGaps = " \t\r\n,";

// Of the value that starts at `at`, or kNowhere if the text ends first.
size_t EndOfValue(std::string_view text, size_t at) {
  if (text[at] != '{' && text[at] != '[' && text[at] != '"')
    return text.find_first_of(" \t\r\n,]", at + 1);
  for (size_t depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      --depth;
    }
    if (depth == 0 && at < text.size()) return at + 1;
  }
  return kNowhere;
}

// Visits each whole value, and returns where the first thing starts that is none.
template <typename Visit>
size_t WalkValues(std::string_view text, bool opens_array, Visit visit) {
  size_t at = opens_array ? text.find('[') + 1 : 0;
  while ((at = text.find_first_not_of(kGaps, at)) != kNowhere && text[at] != ']') {
    const size_t end = EndOfValue(text, at);
    if (end == kNowhere) break;
    visit(text.substr(at, end - at));
    at = end;
  }
  return at;
}

std::vector<std::string_view> SplitLines(std::string_view text) {
  const char line_break =
      text.find('\n') + 1 < text.size() || text.find('\r') == kNowhere ? '\n' : '\r';
  std::vector<std::string_view> lines;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find(line_break, at), text.size());
    std::string_view line = Trim(text.substr(at, end - at));
    if (line.ends_with(',')) line.remove_suffix(1);
    if (!line.empty()) lines.push_back(line);
    at = end + 1;
  }
  return lines;
}

}  // namespace

Result<JsonLayout> FindJsonLayout(const InputFile& file, const std::string& encoding) {
  const auto anywhere = [](std::string_view text, bool) { return text.size(); };
  ASSIGN_OR_RETURN(ChunkStream chunks, ChunkStream::Open(file, encoding, anywhere));
  ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, chunks.Next());
  const std::string_view text = Trim(chunk->text);
  if (text.empty()) return JsonLayout::kLines;
  const size_t end = EndOfValue(text, 0);
  const size_t next = text.find_first_not_of(kGaps, end);
  if (text[0] == '[' && next == kNowhere) return JsonLayout::kArray;
  const size_t line_end = text.find_first_of("\r\n");
  if (end <= line_end) return next > line_end ? JsonLayout::kLines : JsonLayout::kSequence;
  // A broken first line is followed by another record, where an indented object goes on.
  const size_t second = text.find_first_not_of("\r\n", line_end);
  return second != kNowhere && text[second] == '{' ? JsonLayout::kLines : JsonLayout::kSequence;
}

Cutter JsonCutter(JsonLayout layout) {
  if (layout == JsonLayout::kLines) return WholeLines;
  return [layout](std::string_view text, bool is_first) {
    size_t whole = 0;
    WalkValues(text, is_first && layout == JsonLayout::kArray,
               [&](std::string_view value) { whole = value.data() + value.size() - text.data(); });
    return whole;
  };
}

Result<std::vector<std::string_view>> SplitRecords(const Chunk& chunk, JsonLayout layout) {
  const std::string_view text = chunk.text;
  if (layout == JsonLayout::kLines) return SplitLines(text);
  const bool is_array = layout == JsonLayout::kArray;
  std::vector<std::string_view> records;
  size_t rest = WalkValues(text, chunk.is_first && is_array,
                           [&](std::string_view value) { records.push_back(value); });
  if (is_array && chunk.is_last && rest == kNowhere) {
    return Error(ErrorCode::kInvalidFile, "the array in ", QuoteString(*chunk.file_name),
                 " is never closed")
        .Detail("the file may have been cut short")
        .ToStatus();
  }
  if (is_array && rest != kNowhere && text[rest] == ']')
    rest = text.find_first_not_of(kSpaces, rest + 1);
  if (rest == kNowhere) return records;
  return Error(ErrorCode::kInvalidFile, chunk.Where(text.substr(rest)), " is not JSON")
      .Detail(Excerpt(Trim(text.substr(rest))), " is never closed, or stands outside the records")
      .ToStatus();
}

}  // namespace bowstring
