// Each dialect cuts the first lines into rows, and the one that leaves the fewest of them
// unexplained wins. Lines count as a title only on good evidence, as nothing may be dropped unseen.
#include "formats/csv/layout.h"

#include "common/collections.h"
#include "common/identifier.h"
#include "functions/convert/parse.h"

namespace bowstring {
namespace {

constexpr size_t kRowsLookedAt = 500;

// A row that is not blank.
struct Row {
  size_t number;
  std::vector<std::string> cells;
  bool is_broken;
  bool is_all_quoted;

  size_t filled() const {
    return std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
  }
  bool has_values() const { return std::ranges::any_of(cells, LooksLikeValue); }
};

using Rows = std::span<const Row>;

std::vector<Row> FirstRows(const Chunk& chunk, std::string_view text, const Dialect& dialect) {
  Tokenizer tokens(dialect);
  tokens.Split(chunk.is_last ? text : text.substr(0, WholeRows(text, dialect)));
  std::vector<Row> rows;
  for (size_t i = 0; i < tokens.row_count() && rows.size() < kRowsLookedAt; ++i) {
    const CellRow row = tokens.row(i);
    if (tokens.IsBlank(row)) continue;
    rows.push_back(
        {i, Map(row, [&](Cell cell) { return std::string(TrimCell(tokens.Unescaped(cell))); }),
         std::ranges::any_of(row, &Cell::is_broken),
         std::ranges::all_of(row, [](Cell cell) { return cell.form != Cell::kBare; })});
  }
  return rows;
}

size_t UsualWidth(Rows rows) {
  std::map<size_t, size_t> counts;
  for (const Row& row : rows) ++counts[row.cells.size()];
  return std::ranges::max_element(std::views::reverse(counts), {},
                                  [](const auto& entry) { return entry.second; })
      ->first;
}

// Whether the first row has a word above a column of values.
bool StandsOut(Rows rows) {
  constexpr size_t kCompared = 20;
  for (size_t column = 0; column < rows[0].cells.size(); ++column) {
    if (rows[0].cells[column].empty() || LooksLikeValue(rows[0].cells[column])) continue;
    size_t values = 0, words = 0;
    for (const Row& row : rows.subspan(1, std::min(kCompared, rows.size() - 1))) {
      if (column < row.cells.size() && !row.cells[column].empty())
        ++(LooksLikeValue(row.cells[column]) ? values : words);
    }
    if (values > words) return true;
  }
  return false;
}

// As in: country,2021,2022.
bool CountsYears(const Row& row) {
  std::vector<Int128> years;
  for (const std::string& cell : row.cells) {
    if (LooksLikeValue(cell)) years.push_back(ParseInteger(cell).value_or(0));
  }
  return years.size() >= 2 && years.front() >= 1900 && years.back() <= 2100 &&
         std::ranges::adjacent_find(years, std::greater_equal()) == years.end();
}

// As in `,kg,EUR` under the header: words, and only above columns of values.
bool StartsWithUnits(Rows data) {
  if (data.size() < 3 || data[0].cells.size() < 2 || data[0].has_values()) return false;
  for (size_t column = 0; column < data[0].cells.size(); ++column) {
    const auto has_value = [&](const Row& row) {
      return column < row.cells.size() && LooksLikeValue(row.cells[column]);
    };
    if (!data[0].cells[column].empty() && !std::ranges::all_of(data.subspan(1, 2), has_value))
      return false;
  }
  return data[0].filled() > 0;
}

bool StartsWithHeader(Rows rows) {
  if (!rows[0].has_values() || StandsOut(rows)) return true;
  return CountsYears(rows[0]) && (rows.size() == 1 || !CountsYears(rows[1]));
}

// How many rows stand above the table's header.
size_t CountTitles(Rows rows) {
  constexpr size_t kMostTitles = 40;
  const size_t width = UsualWidth(rows.last((rows.size() + 1) / 2));
  bool are_all_sparse = true;
  size_t fullest = 0;
  for (size_t count = 1; count < std::min(rows.size(), kMostTitles); ++count) {
    const Row& above = rows[count - 1];
    const Row& header = rows[count];
    fullest = std::max(fullest, above.filled());
    const bool is_padded = above.cells.size() >= width;
    are_all_sparse &= 2 * above.filled() <= width;
    // A row of the table's width is its header, unless it is nearly empty and ends so.
    if (is_padded && above.cells.size() == width &&
        (!are_all_sparse || !above.cells.back().empty()))
      return 0;
    if (header.cells.size() != width || header.filled() <= std::max(fullest, width / 2) ||
        (header.has_values() && !CountsYears(header)))
      continue;
    const bool has_gap = header.number > above.number + 1;
    const bool is_clear = StandsOut(rows.subspan(count));
    if (has_gap || (are_all_sparse && (is_clear || (width >= 3 && fullest == 1)))) return count;
    if (is_clear && fullest + 1 < width) return count;
  }
  return 0;
}

struct Candidate {
  CsvLayout layout;
  // The share of rows that are of the table.
  double score = 0;
  // The row under the header, if it may be part of that.
  std::string units;
};

Candidate Try(const Chunk& chunk, CsvLayout layout, const CsvOptions& options) {
  const std::vector<Row> all =
      FirstRows(chunk, chunk.text.substr(layout.SkippedBytes(chunk.text)), layout.dialect);
  if (all.empty()) return {layout, chunk.is_last ? 1.0 : 0.0};
  const bool may_have_titles = !options.skip && options.header != false;
  const Rows rows = Rows(all).subspan(may_have_titles ? CountTitles(all) : 0);
  const bool has_header = options.header.value_or(StartsWithHeader(rows));
  Rows data = rows.subspan(has_header ? 1 : 0);
  layout.skipped_rows = rows[0].number + (has_header ? 1 : 0);
  std::string units;
  if (has_header && !data.empty() && options.skip_units == true) {
    layout.skipped_rows = data[0].number + 1;
    data = data.subspan(1);
  } else if (has_header && !options.skip_units && options.null_texts.empty() &&
             !options.all_varchar && StartsWithUnits(data)) {
    units = JoinTexts(data[0].cells, {&layout.dialect.delimiter, 1});
  }
  layout.quoted_nulls = options.quoted_nulls.value_or(
      has_header && std::ranges::all_of(rows, &Row::is_all_quoted) && rows[0].cells.size() > 1);
  layout.width = rows[0].cells.size();
  layout.names = has_header ? rows[0].cells : std::vector<std::string>(layout.width);
  const auto has_only = [&](size_t count) {
    return std::ranges::all_of(data, [&](const Row& row) {
      return std::ranges::all_of(row.cells | std::views::drop(count), &std::string::empty);
    });
  };
  if (!data.empty() && UsualWidth(data) > layout.width && has_only(layout.width) &&
      std::ranges::all_of(data, [&](const Row& row) { return row.cells.size() > layout.width; }))
    layout.width = UsualWidth(data);
  while (has_header && layout.names.size() > 1 && layout.names.back().empty() &&
         has_only(layout.names.size() - 1))
    layout.names.pop_back();
  for (size_t i = 0; i < layout.names.size(); ++i) {
    if (layout.names[i].empty()) layout.names[i] = Concat("column", i);
  }
  const auto fitting = std::ranges::count_if(rows, [&](const Row& row) {
    return !row.is_broken &&
           (row.cells.size() == layout.width || row.cells.size() == layout.names.size());
  });
  return {layout, static_cast<double>(fitting) / static_cast<double>(all.size()), units};
}

// A spreadsheet's hint, as a first line such as `sep=;`. It may have been saved in quotes.
std::optional<char> StatedDelimiter(std::string_view text) {
  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (line.size() == 7 && line.starts_with('"')) line = line.substr(1, 5);
  const bool is_stated = line.size() == 5 && EqualsIgnoreCase(line.substr(0, 4), "sep=");
  return is_stated ? std::optional(line[4]) : std::nullopt;
}

// Of those that do equally well, the first is taken.
std::vector<Dialect> Dialects(std::optional<char> stated, const CsvOptions& options) {
  std::string delimiters = "\t;|,";
  if (options.delimiter || stated) delimiters = options.delimiter ? *options.delimiter : *stated;
  std::vector<Dialect> dialects;
  for (const char delimiter : delimiters) {
    const char quote = options.quote.value_or('"');
    const char escape = options.escape.value_or('\0');
    dialects.push_back({delimiter, quote, escape != '\0' ? escape : quote});
    if (!options.escape) dialects.push_back({delimiter, quote, '\\'});
    // Many programs write tab-separated values without ever quoting.
    if (delimiter == '\t' && !options.quote) dialects.push_back({delimiter, '\0', '\0'});
  }
  return dialects;
}

// A table of one column explains every line, so it wins only if no header has two cells.
bool IsBetter(const Candidate& a, const Candidate& b, const CsvOptions& options) {
  const auto rank = [&](const Candidate& c) {
    const bool is_wide = c.layout.width > 1;
    const bool is_usual = c.layout.dialect.delimiter == (options.is_named_tsv ? '\t' : ',');
    return std::tuple(is_wide, c.score, !is_wide && is_usual);
  };
  return rank(a) > rank(b);
}

}  // namespace

size_t CsvLayout::SkippedBytes(std::string_view start) const {
  size_t at = 0;
  for (size_t i = 0; i < skipped_lines && at < start.size(); ++i) {
    at = std::min(start.find_first_of("\r\n", at), start.size() - 1);
    at += start.substr(at).starts_with("\r\n") ? 2 : 1;
  }
  return at;
}

Cutter CsvLayout::MakeCutter() const {
  return [*this](std::string_view text, bool is_first) -> size_t {
    const size_t skipped = is_first ? SkippedBytes(text) : 0;
    const size_t whole = WholeRows(text.substr(skipped), dialect);
    if (!is_first || whole == 0) return whole;
    // The header must be in the first chunk.
    Tokenizer tokens(dialect);
    tokens.Split(text.substr(skipped, whole));
    return tokens.row_count() >= skipped_rows ? skipped + whole : 0;
  };
}

Result<CsvLayout> FindLayout(const InputFile& file, const CsvOptions& options) {
  // Rows can be long, so the first chunk grows until it has a fair number of lines.
  CsvLayout blank{.skipped_lines = static_cast<size_t>(options.skip.value_or(0))};
  const auto enough_lines = [&](std::string_view text, bool) {
    const CsvLayout more{.skipped_lines = blank.skipped_lines + 3};
    return more.SkippedBytes(text) < text.size() ? WholeLines(text) : 0;
  };
  ASSIGN_OR_RETURN(ChunkStream chunks, ChunkStream::Open(file, options.encoding, enough_lines));
  ASSIGN_OR_RETURN(std::optional<Chunk> chunk, chunks.Next());
  RETURN_IF_ERROR(chunk->Decode(options.encoding.empty()));
  const std::optional<char> stated = StatedDelimiter(chunk->text);
  if (stated) blank.skipped_lines = std::max<size_t>(blank.skipped_lines, 1);
  std::optional<Candidate> best;
  for (const Dialect& dialect : Dialects(stated, options)) {
    // Another way of quoting is tried only where the usual one fails.
    if (best && best->layout.dialect.delimiter == dialect.delimiter && best->score == 1) continue;
    blank.dialect = dialect;
    const Candidate candidate = Try(*chunk, blank, options);
    if (dialect.quote == '\0' && !options.quote && candidate.layout.width < 2) continue;
    if (!best || IsBetter(candidate, *best, options)) best = candidate;
  }
  if (best->layout.names.empty() && !chunk->is_last)
    return CannotRead(file.name(), Status::Invalid("no row ends in its first 512 KiB"));
  if (best->units.empty()) return best->layout;
  return Error(ErrorCode::kAmbiguousFile, "the row under the header of ", QuoteString(file.name()),
               " looks like units")
      .Detail("it is ", Excerpt(best->units), ", which would make columns of values text")
      .Hint("set skip_units = true to leave it out, or false to keep it")
      .ToStatus();
}

}  // namespace bowstring
