#include "formats/csv/options.h"

namespace bowstring {

TableOptions::TableOptions(OptionReader* options) {
  header = options->Flag("header has_header");
  skip = options->Count("skip");
  names = options->List("names column_names");
  all_varchar = options->Flag("all_varchar").value_or(false);
  null_texts = options->List("nullstr null");
  skip_empty_rows = options->Flag("skip_empty_rows");
  skip_units = options->Flag("skip_units");
  skip_total = options->Flag("skip_total");
}

CsvOptions::CsvOptions(OptionReader* options, bool prefers_tabs)
    : TextOptions(options), TableOptions(options), is_named_tsv(prefers_tabs) {
  delimiter = options->Character("delim sep delimiter");
  if (delimiter == '\0') options->Reject("one ASCII character");
  quote = options->Character("quote");
  if (quote && quote == delimiter) options->Reject("other than delim");
  escape = options->Character("escape");
  quoted_nulls = options->Flag("allow_quoted_nulls");
  if (const auto mark = options->Choice("decimal_separator", {".", ","}))
    decimal_comma = mark == ",";
  if (const auto mark = options->Choice("thousands", {".", ",", " ", "'"});
      mark == "." || mark == ",") {
    if (decimal_comma == (mark == ",")) options->Reject("other than decimal_separator");
    decimal_comma = mark == ".";
  }
  trim = options->Flag("trim").value_or(true);
  escape_formulas = options->Flag("escape_formulas").value_or(true);
  null_padding = options->Flag("null_padding").value_or(false);
}

}  // namespace bowstring
