// Telling a CSV file's title, header and data apart. A row counts as anything but data only on
// good evidence, as nothing may be dropped unseen.
#pragma once

#include <span>
#include <string>
#include <vector>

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
};

using SampleRows = std::span<const SampleRow>;

size_t UsualWidth(SampleRows rows);

// How many rows stand above the table. `is_usual_delimiter` says that the file's name promises it.
size_t CountTitles(SampleRows rows, bool is_usual_delimiter);

// `names` are those that the user gives the columns, if any.
bool StartsWithHeader(SampleRows rows, std::span<const std::string> names);

// As in `,kg,EUR` under the header: words, and only above columns of values.
bool StartsWithUnits(SampleRows data);

}  // namespace bowstring
