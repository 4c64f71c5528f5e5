// Finding the table in a CSV file: its dialect, its header, and where its rows start.
#pragma once

#include <string>
#include <vector>

#include "formats/csv/options.h"
#include "formats/csv/tokenizer.h"

namespace bowstring {

struct CsvLayout {
  Dialect dialect;
  // The lines to pass over whatever quotes they have, and then the rows before the first of data.
  size_t skipped_lines = 0;
  size_t skipped_rows = 0;
  // None for an empty file.
  std::vector<std::string> names;
  // The cells in a row. Any beyond the names come from a separator at the end of each line.
  size_t width = 0;
  // Whether every cell has quotes. There "" is NULL by default.
  bool quotes_all = false;
  bool has_header = false;

  // The bytes at the start of the file that `skipped_lines` take.
  size_t SkippedBytes(std::string_view start) const;
  BoundaryFinder MakeBoundaryFinder() const;
};

// One for each file of the table.
Result<std::vector<CsvLayout>> SniffLayouts(const ReadRequest& request, const CsvOptions& options);

}  // namespace bowstring
