// The options of the CSV reader. Where one is not set, the file decides.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/text/sampling.h"

namespace bowstring {

// Where the table is among the rows, and what its columns are. Excel sheets have these too.
struct TableOptions {
  explicit TableOptions(OptionReader* options);

  std::optional<bool> header;
  // Lines to pass over before the header.
  std::optional<int64_t> skip;
  std::vector<std::string> names;
  bool all_varchar;
  // Besides the empty cell.
  std::vector<std::string> null_texts;
  std::optional<bool> skip_empty_rows;
  // Whether to leave out the row under the header.
  std::optional<bool> skip_units;
  // Whether to leave out a last row that is labelled as a total.
  std::optional<bool> skip_total;
};

struct CsvOptions : TextOptions, TableOptions {
  CsvOptions(OptionReader* options, bool prefers_tabs);

  // Which of two delimiters that do equally well is taken.
  bool is_named_tsv;
  std::optional<char> delimiter;
  std::optional<char> quote;
  std::optional<char> escape;
  std::optional<bool> quoted_nulls;
  std::optional<bool> decimal_comma;
  bool trim;
  // Whether to undo what the writer's option of that name does.
  bool escape_formulas;
  bool null_padding;
};

}  // namespace bowstring
