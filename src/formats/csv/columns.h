// The columns of a CSV table: choosing their types, and reading their values.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/csv/rows.h"
#include "functions/function.h"

namespace bowstring {

struct CsvColumn {
  std::string name;
  // For a declared type, only the convention counts.
  ValueParser parser;
  // Null if the type is guessed.
  std::optional<LogicalType> declared;
  // Why the column cannot be read without an option, if it cannot.
  Status ambiguity;
  // Whether the sample had any. If not, its type is VARCHAR as a placeholder.
  bool has_values = true;

  LogicalType type() const { return declared ? *declared : parser.type(); }
};

// A column that could be read in two ways follows the options, or else the table's other columns.
std::vector<CsvColumn> DecideColumns(const std::vector<std::string>& names,
                                     std::span<const TypeGuess> guesses, const ReadRequest& request,
                                     const CsvOptions& options, char delimiter);

// Rewrites a text of a declared column as CAST takes it. Where the column's convention is open, the
// text must not depend on it.
Result<std::string> StandardizedText(std::string_view text, const CsvColumn& column,
                                     const TimeFormats& formats);

// Converts texts to a declared type. One that does not convert becomes NULL, and one that has two
// possible values is an error.
Result<Vector> ConvertDeclared(const CsvColumn& column, std::span<const std::string_view> texts,
                               const TimeFormats& formats, const BindContext& context);

}  // namespace bowstring
