// Deciding which of a table's first rows are titles, the header and units, and what its columns are
// named. CSV files and Excel sheets both follow these rules.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/csv/options.h"
#include "formats/csv/sample_rows.h"

namespace bowstring {

// What the user has said of the columns.
struct GivenColumns {
  GivenColumns(const TableOptions& options, const DeclaredColumns& declared);

  std::vector<std::string> names;
  bool is_all_text;
};

// How messages point at a row.
struct RowPlaces {
  // Such as "line 7 of 'a.csv'".
  std::function<std::string(const SampleRow&)> where;
  // The value of the option `skip` that makes the row the first.
  std::function<int64_t(const SampleRow&)> skip_to;
  char delimiter = ',';
  // Whether the file's name promises it.
  bool is_usual_delimiter = true;
};

struct TableStart {
  // The number of rows above the table.
  size_t titles = 0;
  bool has_header = false;
  // Whether a row of units is left out.
  bool skips_units = false;
  // Why the table cannot be read without an option, if it cannot.
  Status ambiguity;

  size_t first_data() const { return titles + (has_header ? 1 : 0) + (skips_units ? 1 : 0); }
};

// There is at least one row.
TableStart FindTableStart(SampleRows all, const TableOptions& options, const GivenColumns& given,
                          const RowPlaces& places);

// Gives each empty name one such as column2.
void NameUnnamedColumns(std::vector<std::string>* names);

// Replaces the file's own names with the user's. Declared columns are found in the header if it has
// them all, and otherwise go by position.
Status ApplyNames(const InputFile& file, const DeclaredColumns& declared,
                  const TableOptions& options, bool has_header, std::vector<std::string>* own);

}  // namespace bowstring
