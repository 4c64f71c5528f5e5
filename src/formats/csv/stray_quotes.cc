#include "formats/csv/stray_quotes.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "common/strings.h"
#include "formats/csv/sample_rows.h"

namespace bowstring {
namespace {

// Only a program that quotes doubles a quote.
bool ShowsQuoting(Cell cell) { return cell.form == Cell::kEscaped; }

// `text` is that of the whole row.
bool MayBeRows(const Tokenizer& tokens, CellRow row, std::string_view text, size_t width) {
  std::vector<std::vector<std::string_view>> lines;
  for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::find_if(text.begin() + at, text.end(), IsLineBreak) - text.begin();
    if (end == at) continue;
    lines.push_back(SplitText(text.substr(at, end - at), '\t'));
    if (lines.back().size() != width) return false;
  }
  if (lines.size() < 2) return false;
  // Not if all the other lines have words where the row has a value.
  for (size_t column = 0; column < std::min(row.size(), width); ++column) {
    const auto has_word = [&](const auto& line) {
      return KindOfCell(line[column]) == CellKind::kWord;
    };
    if (KindOfCell(tokens.RawText(row[column])) > CellKind::kWord &&
        std::ranges::count_if(lines, has_word) == std::ssize(lines) - 1)
      return false;
  }
  return true;
}

}  // namespace

Status CheckStrayQuotes(const Chunk& chunk, const Tokenizer& tokens, size_t width) {
  std::string_view doubtful;
  for (size_t i = 0; width > 1 && i < tokens.row_count(); ++i) {
    const CellRow row = tokens.row(i);
    const std::string_view text(tokens.RawText(row.front()).begin(),
                                tokens.RawText(row.back()).end());
    if (std::ranges::any_of(text, IsLineBreak) && MayBeRows(tokens, row, text, width)) {
      if (doubtful.empty()) doubtful = text;
    } else if (std::ranges::any_of(row, ShowsQuoting)) {
      return Status::OK();
    }
  }
  if (doubtful.empty()) return Status::OK();
  return Error(ErrorCode::kAmbiguousFile, "a quote on ", chunk.Where(doubtful),
               " may open a cell of several lines, or be text")
      .Detail("without quotes, each of these lines is a whole row: ", Excerpt(doubtful))
      .Hint("set quote = '' if they are rows, or quote = '\"' if they are one")
      .ToStatus();
}

}  // namespace bowstring
