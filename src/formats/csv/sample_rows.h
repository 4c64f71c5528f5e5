// The first rows of a CSV file, and what kinds of cell they have.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/tokenizer.h"

namespace bowstring {

// A row that is not blank, with its cells trimmed.
struct SampleRow {
  // Blank rows count too.
  size_t number = 0;
  std::vector<std::string> cells;
  bool is_all_quoted = false;
  bool starts_quoted = false;
  // As in `Smith, John`.
  bool has_space_after_delimiter = false;
  // Only the first row is looked at for this.
  bool has_bare_value = false;
  bool has_needless_quotes = false;

  size_t Filled() const;
  bool HasValues() const;
};

using SampleRows = std::span<const SampleRow>;

std::vector<SampleRow> FirstRows(const Tokenizer& tokens, char delimiter);

size_t UsualWidth(SampleRows rows);

// Whether the first row has values, all in quotes, and needless quotes that no row below has. That
// is how our writer marks a name such as 2024.
bool StartsWithQuotedNames(SampleRows rows);

// Whether the file quotes cells that need no quotes.
bool QuotesNeedlessly(SampleRows rows);

enum class CellKind : uint8_t { kNothing, kWord, kYear, kDate, kOtherValue };

CellKind KindOfCell(std::string_view cell);

// The first cells of a column below the first row, but for those that stand for nothing.
std::vector<std::string_view> CellsBelow(SampleRows rows, size_t column);

// The kind that most of those are.
CellKind UsualKindBelow(SampleRows rows, size_t column);

}  // namespace bowstring
