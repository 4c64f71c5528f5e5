// Following brackets byte by byte is slower than parsing, so it is avoided where lines tell enough.
// A string holds no line break, and within a list or an object a comma or a colon stands between
// any two values. So where one line ends a value and the next starts one, a record starts, and that
// can be seen anywhere in a file without knowing what came before.
#include "formats/json/records.h"

#include <algorithm>
#include <array>

#include "common/identifier.h"
#include "types/text_cursor.h"

namespace bowstring {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr std::string_view kGaps = " \t\r\n,";

bool IsOneOf(char c, std::string_view these) { return std::ranges::find(these, c) != these.end(); }

struct ValueEnd {
  size_t at;
  bool is_closed;
};

// Of the value that starts at `at`.
ValueEnd EndOfValue(std::string_view text, size_t at, bool stops_at_broken_string = true) {
  if (!IsOneOf(text[at], "{[\"")) {
    const size_t end = text.find_first_of(" \t\r\n,]", at + 1);
    return {std::min(end, text.size()), end != std::string_view::npos};
  }
  static constexpr auto kMatters = [] {
    std::array<bool, 256> table{};
    for (const unsigned char c : std::string_view("{}[]\"\\\r\n")) table[c] = true;
    return table;
  }();
  bool is_in_string = false;
  for (size_t depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (!kMatters[static_cast<unsigned char>(c)]) continue;
    if (c == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      if (IsLineBreak(c) && stops_at_broken_string) return {at, false};
      if (c == '\\') ++at;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      --depth;
    }
    if (depth == 0 && !is_in_string) return {at + 1, true};
  }
  return {text.size(), false};
}

// Visits each closed value, and returns where the first thing starts that is none.
template <typename Visit>
size_t WalkValues(std::string_view text, size_t at, JsonLayout layout, Visit visit) {
  const bool is_array = layout == JsonLayout::kArray;
  while ((at = text.find_first_not_of(kGaps, at)) != std::string_view::npos &&
         !(is_array && text[at] == ']')) {
    const ValueEnd end = EndOfValue(text, at, !is_array);
    if (!end.is_closed) break;
    visit(at, end.at);
    at = end.at;
  }
  return at;
}

size_t StartOfItems(std::string_view text, bool is_first) {
  return is_first ? text.find('[') + 1 : 0;
}

// An indented line is left out, so that a missing comma does not split an indented record.
bool StartsRecord(std::string_view text, size_t at) {
  if (!IsLineBreak(text[at - 1]) || IsOneOf(text[at], " \t\r\n,:]}")) return false;
  while (at > 0 && IsOneOf(text[at - 1], kSpaces)) --at;
  return at > 0 && !IsOneOf(text[at - 1], ",:[{");
}

size_t WholeValues(std::string_view text, bool) {
  for (size_t at = text.size(); at-- > 1;) {
    if (StartsRecord(text, at)) return at;
  }
  size_t whole = 0;
  WalkValues(text, 0, JsonLayout::kValues, [&](size_t, size_t end) { whole = end; });
  return whole;
}

size_t WholeItems(std::string_view text, bool is_first) {
  size_t whole = 0;
  WalkValues(text, StartOfItems(text, is_first), JsonLayout::kArray,
             [&](size_t, size_t end) { whole = end; });
  return whole;
}

// Cuts the text from a broken record on, before each line that starts as that record does.
void Recover(std::string_view text, size_t broken, std::vector<std::string_view>* entries) {
  const size_t line = text.find_last_of("\r\n", broken) + 1;
  const std::string_view opening = text.substr(line, broken + 1 - line);
  for (size_t at = broken + 1; at < text.size(); ++at) {
    if (!IsLineBreak(text[at - 1]) || !text.substr(at).starts_with(opening)) continue;
    entries->push_back(Trim(text.substr(broken, at - broken)));
    broken = at;
  }
  entries->push_back(Trim(text.substr(broken)));
}

// For lines among which StartsRecord holds for none but the first.
void SplitByBrackets(std::string_view text, bool recovers, std::vector<std::string_view>* entries) {
  size_t start = text.find_first_not_of(kGaps);
  WalkValues(text, 0, JsonLayout::kValues, [&](size_t, size_t end) {
    const size_t next = text.find_first_not_of(" \t,", end);
    if (next != std::string_view::npos && !IsLineBreak(text[next])) return;
    entries->push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kGaps, end);
  });
  if (start == std::string_view::npos) return;
  if (recovers)
    Recover(text, start, entries);
  else
    entries->push_back(Trim(text.substr(start)));
}

std::vector<std::string_view> SplitLines(std::string_view text, bool recovers) {
  // Each is looked for again only once it is passed, as a file may have none of the one kind.
  size_t lf = text.find('\n'), cr = text.find('\r');
  const auto next_line = [&](size_t at) {
    if (lf < at) lf = text.find('\n', at);
    if (cr < at) cr = text.find('\r', at);
    return std::min({lf, cr, text.size() - 1}) + 1;
  };
  std::vector<std::string_view> entries;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    const size_t second_line = end = next_line(at);
    while (end < text.size() && !StartsRecord(text, end)) end = next_line(end);
    if (end > second_line && !Trim(text.substr(second_line, end - second_line)).empty())
      SplitByBrackets(text.substr(at, end - at), recovers, &entries);
    else if (const std::string_view line = Trim(text.substr(at, end - at)); !line.empty())
      entries.push_back(line);
  }
  return entries;
}

Result<std::vector<std::string_view>> SplitItems(const Chunk& chunk, bool recovers) {
  const std::string_view text = chunk.text;
  const auto broken = [&](size_t at, std::string_view problem) {
    return Error(ErrorCode::kInvalidFile, chunk.Where(text.substr(at)), " is not JSON")
        .Detail(Excerpt(Trim(text.substr(at))), problem)
        .ToStatus();
  };
  std::vector<std::string_view> items;
  size_t last_end = StartOfItems(text, chunk.is_first), misplaced = std::string_view::npos;
  size_t rest = WalkValues(text, last_end, JsonLayout::kArray, [&](size_t at, size_t end) {
    const auto commas = std::ranges::count(text.substr(last_end, at - last_end), ',');
    if (commas != (chunk.is_first && items.empty() ? 0 : 1)) misplaced = std::min(misplaced, at);
    items.push_back(text.substr(at, end - at));
    last_end = end;
  });
  if (misplaced != std::string_view::npos && !recovers)
    return broken(misplaced, " follows too few or too many commas");
  if (rest == std::string_view::npos && chunk.is_last) {
    return Error(ErrorCode::kInvalidFile, "the array is still open on ",
                 chunk.Where(text.substr(last_end)))
        .Detail("the file may have been cut short")
        .ToStatus();
  }
  if (rest == std::string_view::npos) return items;
  if (text[rest] != ']') return broken(rest, " is never closed");
  rest = text.find_first_not_of(kGaps, rest + 1);
  if (rest == std::string_view::npos) return items;
  return broken(rest, " follows the array of records");
}

}  // namespace

Result<JsonLayout> FindJsonLayout(const InputFile& file, const std::string& encoding) {
  // A longer array is taken to be the file's only value, or every file would be read twice.
  constexpr size_t kLongestArrayInRow = 16 << 20;
  std::optional<JsonLayout> layout;
  const auto decide = [&](std::string_view text, bool is_first) -> size_t {
    const size_t start = text.find_first_not_of(kSpaces);
    if (is_first && start == std::string_view::npos) return 0;
    if (is_first && text[start] != '[') {
      layout = JsonLayout::kValues;
      return text.size();
    }
    size_t whole = 0;
    const size_t rest = WalkValues(text, StartOfItems(text, is_first), JsonLayout::kArray,
                                   [&](size_t, size_t end) { whole = end; });
    if (rest == std::string_view::npos || text[rest] != ']' ||
        text.find_first_not_of(kGaps, rest + 1) == std::string_view::npos)
      return whole;
    layout = JsonLayout::kValues;
    return text.size();
  };
  ASSIGN_OR_RETURN(ChunkStream chunks, ChunkStream::Open(file, encoding, decide));
  for (size_t bytes = 0; !layout && bytes < kLongestArrayInRow;) {
    ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, chunks.Next());
    bytes += chunk->text.size();
    if (!chunk->is_last) continue;
    if (chunk->is_first && Trim(chunk->text).empty()) return JsonLayout::kValues;
    decide(chunk->text, chunk->is_first);
    break;
  }
  return layout.value_or(JsonLayout::kArray);
}

BoundaryFinder JsonBoundaryFinder(JsonLayout layout) {
  return layout == JsonLayout::kArray ? WholeItems : WholeValues;
}

Result<std::vector<std::string_view>> SplitEntries(const Chunk& chunk, JsonLayout layout,
                                                   bool recovers) {
  if (layout == JsonLayout::kArray) return SplitItems(chunk, recovers);
  return SplitLines(chunk.text, recovers);
}

std::vector<std::string_view> SplitRecords(std::string_view entry) {
  std::vector<std::string_view> records;
  const size_t rest = WalkValues(entry, 0, JsonLayout::kValues, [&](size_t at, size_t end) {
    records.push_back(entry.substr(at, end - at));
  });
  if (rest != std::string_view::npos) records.push_back(entry.substr(rest));
  return records;
}

std::optional<size_t> BreakingPoint(std::string_view record) {
  const ValueEnd end = EndOfValue(record, 0);
  return end.is_closed || !IsOneOf(record[0], "{[\"") ? std::nullopt : std::optional(end.at);
}

}  // namespace bowstring
