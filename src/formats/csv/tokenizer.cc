// Arrow's parser copies every cell, wants each row to be as wide as the first, and takes a quote
// after a space for text. This one finds the few bytes that matter with SIMD and walks only those.
#include "formats/csv/tokenizer.h"

#include <ranges>

#include "formats/text/chunk_stream.h"
#include "vector/select.h"

namespace bowstring {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool OpensCell(std::string_view text, size_t quote, char delimiter) {
  while (quote > 0 && text[quote - 1] == ' ' && delimiter != ' ') --quote;
  return quote == 0 || text[quote - 1] == delimiter || IsLineBreak(text[quote - 1]);
}

// Sets `has_escapes` if it passes any.
size_t ClosingQuote(std::string_view text, size_t opening, const Dialect& dialect,
                    bool* has_escapes) {
  if (dialect.escape != dialect.quote) {
    for (size_t at = opening + 1; at < text.size(); ++at) {
      if (text[at] == dialect.quote) return at;
      if (text[at] != dialect.escape) continue;
      *has_escapes = true;
      ++at;
    }
    return kNowhere;
  }
  for (size_t at = opening + 1;; at += 2) {
    at = text.find(dialect.quote, at);
    if (at == kNowhere || at + 1 == text.size() || text[at + 1] != dialect.quote) return at;
    *has_escapes = true;
  }
}

bool EndsCell(std::string_view text, size_t quote, char delimiter) {
  const auto is_space = [&](char c) { return c != delimiter && (c == ' ' || c == '\t'); };
  do ++quote;
  while (quote < text.size() && is_space(text[quote]));
  return quote == text.size() || text[quote] == delimiter || IsLineBreak(text[quote]);
}

}  // namespace

size_t WholeRows(std::string_view text, const Dialect& dialect) {
  size_t end = WholeLines(text);
  if (dialect.quote == '\0') return end;
  // The quoted cells with line breaks, within which the text must not be cut.
  std::vector<std::pair<size_t, size_t>> multiline_cells;
  size_t next_break = 0;
  bool ignored = false;
  for (size_t at = text.find(dialect.quote); at < end; at = text.find(dialect.quote, at + 1)) {
    if (!OpensCell(text, at, dialect.delimiter)) continue;
    const size_t closing = std::min(ClosingQuote(text, at, dialect, &ignored), text.size());
    if (closing < text.size() && !EndsCell(text, closing, dialect.delimiter)) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
      continue;
    }
    if (next_break < at) next_break = std::min(text.find('\n', at), text.size());
    // Lines that end in a bare CR are rare, so every cell near the end is taken to have one.
    if (next_break < closing || next_break >= end) multiline_cells.emplace_back(at, closing);
    at = closing;
  }
  for (const auto& [opening, closing] : std::views::reverse(multiline_cells)) {
    if (opening < end && end <= closing) end = WholeLines(text.substr(0, opening + 1));
  }
  return end;
}

Selection Tokenizer::FindMarks() {
  is_mark_.resize(text_.size());
  uint8_t* __restrict is_mark = is_mark_.data();
  const char* __restrict bytes = text_.data();
  const char delimiter = dialect_.delimiter;
  const char quote = dialect_.quote != '\0' ? dialect_.quote : delimiter;
  const size_t size = text_.size();
  for (size_t i = 0; i < size; ++i) {
    const char c = bytes[i];
    is_mark[i] = static_cast<uint8_t>((c == delimiter) | (c == quote) | (c == '\n') | (c == '\r'));
  }
  return marks_.first(SelectNonZero(is_mark, size, marks_.Reserve(size)));
}

// A broken cell takes only the rest of its line, so that a stray quote costs no other rows.
Cell Tokenizer::TakeQuoted(const RowIndex** mark) {
  const RowIndex opening = **mark;
  bool has_escapes = false;
  const size_t closing = ClosingQuote(text_, opening, dialect_, &has_escapes);
  if (closing == kNowhere || !EndsCell(text_, closing, dialect_.delimiter)) {
    while (!IsLineBreak(text_[**mark])) ++*mark;
    return {opening, **mark - opening,
            closing < **mark ? Cell::kTextAfterQuote : Cell::kNeverClosed};
  }
  for (; **mark <= closing; ++*mark) has_multiline_cells_ |= IsLineBreak(text_[**mark]);
  return {opening + 1, static_cast<uint32_t>(closing - opening - 1),
          has_escapes ? Cell::kEscaped : Cell::kQuoted};
}

void Tokenizer::Split(std::string_view text) {
  text_ = text;
  row_starts_.assign(1, 0);
  has_broken_cells_ = has_multiline_cells_ = false;
  const Selection marks = FindMarks();
  if (cells_.size() < marks.size() * sizeof(Cell)) cells_ = Buffer::Of<Cell>(marks.size() * 9 / 8);
  Cell* const cells = cells_.as<Cell>();
  const char delimiter = dialect_.delimiter;
  const RowIndex* const end = marks.data() + marks.size();
  uint32_t count = 0, begin = 0;
  for (const RowIndex* mark = marks.data(); mark < end; ++mark) {
    Cell cell{begin, *mark - begin, Cell::kBare};
    if (text[*mark] != delimiter && !IsLineBreak(text[*mark])) {
      if (!OpensCell(text, *mark, delimiter)) continue;
      cell = TakeQuoted(&mark);
      has_broken_cells_ |= cell.is_broken();
    }
    cells[count++] = cell;
    if (text[*mark] != delimiter) {
      row_starts_.push_back(count);
      if (text[*mark] == '\r' && mark + 1 < end && text[*mark + 1] == '\n') ++mark;
    }
    begin = *mark + 1;
  }
}

std::string Tokenizer::Unescaped(Cell cell) const {
  const std::string_view raw = RawText(cell);
  if (cell.form != Cell::kEscaped) return std::string(raw);
  std::string text;
  for (size_t i = 0; i < raw.size(); ++i) {
    const char next = i + 1 < raw.size() ? raw[i + 1] : '\0';
    if (raw[i] == dialect_.escape && (next == dialect_.quote || next == dialect_.escape)) ++i;
    text += raw[i];
  }
  return text;
}

bool Tokenizer::IsBlank(CellRow row) const {
  return std::ranges::all_of(
      row, [&](Cell cell) { return cell.form == Cell::kBare && TrimCell(RawText(cell)).empty(); });
}

}  // namespace bowstring
