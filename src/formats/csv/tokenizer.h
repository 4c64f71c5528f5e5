// Cutting CSV text into rows and cells, in place.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vector/vector.h"

namespace bowstring {

// A quote opens a cell only at its start, after any spaces. Elsewhere it is a character.
struct Dialect {
  char delimiter = ',';
  // 0 for none.
  char quote = '"';
  // What stands before a quote within quotes. Usually that is another quote.
  char escape = '"';
};

// How many bytes at the start of `text` are whole rows.
size_t WholeRows(std::string_view text, const Dialect& dialect);

// Without its quotes.
struct Cell {
  enum Form : uint8_t { kBare, kQuoted, kEscaped, kTextAfterQuote, kNeverClosed };

  uint32_t begin;
  uint32_t size : 29;
  uint32_t form : 3;

  bool is_broken() const { return form >= kTextAfterQuote; }
};

using CellRow = std::span<const Cell>;

// Keeps its memory from one text to the next.
class Tokenizer {
 public:
  explicit Tokenizer(const Dialect& dialect) : dialect_(dialect) {}

  // `text` ends in a line break, and must outlive the cells. Empty lines are rows of one cell.
  void Split(std::string_view text);

  size_t row_count() const { return row_starts_.size() - 1; }
  CellRow row(size_t i) const {
    return {cells_.as<Cell>() + row_starts_[i], cells_.as<Cell>() + row_starts_[i + 1]};
  }
  bool has_broken_cells() const { return has_broken_cells_; }
  // Whether any has a line break.
  bool has_multiline_cells() const { return has_multiline_cells_; }

  // With its escapes, and its spaces.
  std::string_view RawText(Cell cell) const { return {text_.data() + cell.begin, cell.size}; }
  std::string Unescaped(Cell cell) const;
  // Whether no cell has quotes or anything but spaces.
  bool IsBlank(CellRow row) const;

 private:
  // The positions of all delimiters, quotes and line breaks.
  Selection FindMarks();
  // `*mark` is the opening quote, and moves to the delimiter or line break that ends the cell.
  Cell TakeQuoted(const RowIndex** mark);

  Dialect dialect_;
  std::string_view text_;
  std::vector<uint8_t> is_mark_;
  SelectionBuffer marks_;
  Buffer cells_;
  std::vector<uint32_t> row_starts_;
  bool has_broken_cells_ = false;
  bool has_multiline_cells_ = false;
};

// Without the spaces and tabs round it.
inline std::string_view TrimCell(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace bowstring
