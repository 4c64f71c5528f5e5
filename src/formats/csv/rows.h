// The rows of data in a chunk of a CSV file.
#pragma once

#include <span>
#include <vector>

#include "formats/csv/sniffer.h"
#include "vector/string_heap.h"

namespace bowstring {

// Keeps its memory from one chunk to the next.
class CsvRows {
 public:
  // Both outlive it.
  CsvRows(const CsvLayout& layout, const CsvOptions& options)
      : layout_(layout), options_(options), tokens_(layout.dialect) {}

  // Fails at a broken row, unless the options say to drop those.
  Status Load(Chunk chunk);
  // The same, but it passes over broken rows, for a sample.
  Status LoadWhatFits(Chunk chunk);

  const Chunk& chunk() const { return chunk_; }
  size_t size() const { return rows_.size(); }
  void Keep(Selection rows);

  // For a type other than text: without spaces round it, and empty for NULL.
  std::string_view ValueText(size_t row, size_t column) const {
    if (column >= rows_[row].size()) return {};
    const std::string_view text = TrimCell(tokens_.RawText(rows_[row][column]));
    return options_.null_texts.empty() || !IsNullText(text) ? text : text.substr(0, 0);
  }

  // A column as text: `rows`, which count from `first`.
  Vector Texts(size_t column, size_t first, Selection rows) const;

 private:
  Status Load(Chunk chunk, bool drops_broken);
  // Takes those of the rows from `first` that are blank and stand for NULLs, and returns the
  // first row that is not blank.
  size_t TakeBlankRows(size_t first, size_t end);
  bool EndsInNulls(size_t first_blank) const;
  bool IsBlank(CellRow row) const;
  bool Fits(CellRow row) const;
  Status Explain(CellRow row) const;
  size_t RowsBeforeNotes() const;
  Status CheckTotal();
  bool IsNullText(std::string_view text) const;

  const CsvLayout& layout_;
  const CsvOptions& options_;
  Chunk chunk_;
  Tokenizer tokens_;
  std::vector<CellRow> rows_;
};

}  // namespace bowstring
