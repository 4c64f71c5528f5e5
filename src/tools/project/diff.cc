#include "tools/project/diff.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include <fmt/format.h>

namespace bowstring {
namespace {

// Each has its line feed, if it has one.
using Lines = std::vector<std::string_view>;

Lines LinesOf(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// The lines [old_begin, old_end) become [new_begin, new_end).
struct ChangedLines {
  size_t old_begin, old_end, new_begin, new_end;
};

// The edits are small, so after a difference it is enough to look a little way ahead for the
// nearest lines that agree. That takes linear time, and at worst the diff is longer than it need
// be.
ChangedLines NextChange(const Lines& before, const Lines& after, size_t from, size_t to) {
  constexpr size_t kReach = 32;
  if (from == before.size() || to == after.size()) return {from, before.size(), to, after.size()};
  for (size_t distance = 1; distance <= kReach && before.size() != after.size(); ++distance) {
    for (size_t i = from, j = to + distance; i <= from + distance && i < before.size(); ++i, --j) {
      if (j < after.size() && before[i] == after[j]) return {from, i, to, j};
    }
  }
  return {from, from + 1, to, to + 1};
}

std::vector<ChangedLines> Changes(const Lines& before, const Lines& after) {
  std::vector<ChangedLines> changes;
  for (size_t from = 0, to = 0; from < before.size() || to < after.size();) {
    if (from < before.size() && to < after.size() && before[from] == after[to]) {
      ++from, ++to;
      continue;
    }
    const ChangedLines change = NextChange(before, after, from, to);
    if (changes.empty() || changes.back().old_end != from) changes.push_back(change);
    from = changes.back().old_end = change.old_end;
    to = changes.back().new_end = change.new_end;
  }
  return changes;
}

constexpr size_t kContextLines = 3;

std::string Hunk(const Lines& before, const Lines& after, std::span<const ChangedLines> changes) {
  const size_t lead = std::min(kContextLines, changes.front().old_begin);
  const size_t trail = std::min(kContextLines, before.size() - changes.back().old_end);
  const auto range = [&](size_t begin, size_t end) {
    const size_t count = lead + end - begin + trail;
    return fmt::format("{},{}", begin - lead + (count > 0 ? 1 : 0), count);
  };
  std::string text =
      fmt::format("@@ -{} +{} @@\n", range(changes.front().old_begin, changes.back().old_end),
                  range(changes.front().new_begin, changes.back().new_end));
  const auto add = [&](char sign, const Lines& lines, size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      (text += sign) += lines[i];
      if (!lines[i].ends_with('\n')) text += "\n\\ No newline at end of file\n";
    }
  };
  size_t shown = changes.front().old_begin - lead;
  for (const ChangedLines& change : changes) {
    add(' ', before, shown, change.old_begin);
    add('-', before, change.old_begin, change.old_end);
    add('+', after, change.new_begin, change.new_end);
    shown = change.old_end;
  }
  add(' ', before, shown, shown + trail);
  return text;
}

// Neither tool follows a link or `..`, so a file outside the working directory is named from the
// root.
std::string PathInDiff(const Document& document) {
  if (!document.identity) return "<text>";
  const std::filesystem::path real = std::filesystem::weakly_canonical(document.path);
  const std::filesystem::path relative = real.lexically_relative(std::filesystem::current_path());
  return *relative.begin() == ".." ? real.relative_path() : relative;
}

// As git writes it: quoted as in C if it has to be, and ended by a tab if it has a space.
std::string HeaderName(const std::string& path) {
  std::string escaped;
  for (const char byte : path) {
    const bool is_special = (byte >= 0 && byte < ' ') || byte == '"' || byte == '\\';
    escaped += is_special ? fmt::format("\\{:03o}", static_cast<int>(byte)) : std::string(1, byte);
  }
  if (escaped != path) return '"' + escaped + '"';
  return path.find(' ') != std::string::npos ? path + '\t' : path;
}

}  // namespace

std::string UnifiedDiff(std::span<const DocumentPtr> documents) {
  std::string diff;
  for (const DocumentPtr& document : documents) {
    if (!document->is_edited()) continue;
    const std::string path = PathInDiff(*document);
    diff += fmt::format("--- {}\n+++ {}\n", HeaderName("a/" + path), HeaderName("b/" + path));
    const std::string old_bytes = document->OriginalBytes(), new_bytes = document->Bytes();
    const Lines before = LinesOf(old_bytes), after = LinesOf(new_bytes);
    const std::vector<ChangedLines> changes = Changes(before, after);
    for (auto begin = changes.begin(), end = begin; begin != changes.end(); begin = end) {
      for (++end; end != changes.end() && end->old_begin - end[-1].old_end <= 2 * kContextLines;)
        ++end;
      diff += Hunk(before, after, {begin, end});
    }
  }
  return diff;
}

}  // namespace bowstring
