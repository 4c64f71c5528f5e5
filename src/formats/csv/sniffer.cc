// Dialect detection. Each candidate dialect (a delimiter, a quote and an escape) tokenizes the
// file's first chunk. Under that dialect we look for titles above the table (titles.cc), decide
// whether the first row is a header (header.cc), and score the fraction of rows that have the
// table's width and no broken quote. A dialect that gives several columns beats one that gives one;
// then the score decides. Choosing the dialect under which the rows are most consistent is also the
// idea of van den Burg, Nazabal and Sutton, "Wrangling Messy CSV Files by Detecting Row and Type
// Patterns" (2019).
//
// No row may be dropped on a mere guess. If the winner leaves it unclear whether a line is a title,
// a header, a row of units or data, opening fails with ambiguous_file and names the option that
// settles it. Each file is sniffed by itself, but a line that is the header in one is so in all.
#include "formats/csv/sniffer.h"

#include <ranges>
#include <set>
#include <tuple>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/csv/escaping.h"
#include "formats/csv/table_start.h"
#include "formats/file_limits.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

// Sets the width, and completes the names, which start as the header's cells.
void NameColumns(const SampleRow& first, SampleRows data, CsvLayout* layout) {
  const size_t own = layout->width = first.cells.size();
  const bool is_header = layout->has_header;
  layout->names.resize(own);
  const auto all = [&](const auto& holds) { return std::ranges::all_of(data, holds); };
  const auto has_only = [&](size_t count) {
    return all([&](const SampleRow& row) {
      return std::ranges::all_of(row.cells | std::views::drop(count), &std::string::empty);
    });
  };
  if (!data.empty() && all([&](const SampleRow& row) { return row.cells.size() > own; })) {
    // R gives the names of rows no name of their own.
    const bool has_row_names = is_header && first.is_all_quoted && all([&](const SampleRow& row) {
                                 return row.starts_quoted && row.cells.size() == own + 1;
                               });
    if (has_only(own) || has_row_names) layout->width = UsualWidth(data);
    if (!has_only(own) && has_row_names) layout->names.emplace(layout->names.begin());
  }
  while (is_header && layout->names.size() > 1 && layout->names.back().empty() &&
         has_only(layout->names.size() - 1))
    layout->names.pop_back();
  NameUnnamedColumns(&layout->names);
}

struct Candidate {
  CsvLayout layout;
  // The rows that are of the table, and their share of all.
  size_t fitting = 0;
  double score = 0;
  // As `"a|b",c` has if it is cut at the bar.
  bool has_stray_quote = false;
  // The table's first row, to compare with other files'.
  std::string first_row;
  // Why the file cannot be read in this dialect without an option, if it cannot.
  Status ambiguity;
};

void Score(const Tokenizer& tokens, size_t first_row, Candidate* candidate) {
  const CsvLayout& layout = candidate->layout;
  size_t all = 0;
  for (size_t i = 0; i < tokens.row_count(); ++i) {
    const CellRow row = tokens.row(i);
    if (tokens.IsBlank(row)) continue;
    const bool fits =
        i == first_row || row.size() == layout.width || row.size() == layout.names.size();
    ++all;
    if (i >= first_row && fits && std::ranges::none_of(row, &Cell::is_broken)) ++candidate->fitting;
  }
  candidate->has_stray_quote = std::ranges::any_of(tokens.row(first_row), [&](Cell cell) {
    return cell.form == Cell::kBare && tokens.RawText(cell).find('"') != std::string_view::npos;
  });
  candidate->score = static_cast<double>(candidate->fitting) / static_cast<double>(all);
}

bool IsUsual(const Dialect& dialect, const CsvOptions& options) {
  return dialect.delimiter == options.delimiter.value_or(options.is_named_tsv ? '\t' : ',');
}

std::vector<std::string> HeaderNames(const Tokenizer& tokens, SampleRows rows,
                                     const CsvOptions& options) {
  // Spaces in quotes are meant, unless everything has quotes.
  const bool keeps_spaces = !QuotesNeedlessly(rows);
  std::vector<std::string> names = rows[0].cells;
  for (size_t i = 0; i < names.size(); ++i) {
    const Cell cell = tokens.row(rows[0].number)[i];
    if (keeps_spaces && cell.form != Cell::kBare) names[i] = tokens.Unescaped(cell);
    if (options.escape_formulas) names[i] = std::string(WithoutFormulaEscape(names[i]));
  }
  return names;
}

Candidate Try(const Chunk& chunk, const CsvLayout& blank, const CsvOptions& options,
              const GivenColumns& given) {
  Candidate candidate{blank};
  CsvLayout& layout = candidate.layout;
  const char delimiter = layout.dialect.delimiter;
  const std::string_view text = chunk.text.substr(layout.SkippedBytes(chunk.text));
  Tokenizer tokens(layout.dialect);
  tokens.Split(chunk.is_last ? text : text.substr(0, WholeRows(text, layout.dialect)));
  const std::vector<SampleRow> all = FirstRows(tokens, delimiter);
  if (all.empty()) return candidate;
  const auto start_of = [&](const SampleRow& row) {
    return tokens.RawText(tokens.row(row.number)[0]);
  };
  const RowPlaces places{[&](const SampleRow& row) { return chunk.Where(start_of(row)); },
                         [&](const SampleRow& row) { return chunk.LineOf(start_of(row)) - 1; },
                         delimiter, IsUsual(layout.dialect, options)};
  const TableStart start = FindTableStart(all, options, given, places);
  const SampleRows rows = SampleRows(all).subspan(start.titles);
  const SampleRows data = SampleRows(all).subspan(start.first_data());
  candidate.ambiguity = start.ambiguity;
  candidate.first_row = FoldCase(JoinTexts(rows[0].cells, "\n"));
  layout.has_header = start.has_header;
  if (layout.has_header) {
    layout.names = HeaderNames(tokens, rows, options);
    layout.skipped_rows = all[start.first_data() - 1].number + 1;
  } else if (options.header != false) {
    // Empty rows at the top are data only if the user says that nothing else stands there.
    layout.skipped_rows = rows[0].number;
  }
  layout.quotes_all = layout.has_header && QuotesNeedlessly(rows) &&
                      std::ranges::all_of(rows, &SampleRow::is_all_quoted);
  NameColumns(rows[0], data, &layout);
  Score(tokens, rows[0].number, &candidate);
  return candidate;
}

// A spreadsheet's hint, as a first line such as `sep=;`. It may have been saved in quotes.
std::optional<char> StatedDelimiter(std::string_view text) {
  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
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
    const bool has_quotes = c.layout.dialect.quote != '\0';
    return std::tuple(is_wide, c.score, has_quotes, is_wide ? c.fitting : 0, !c.has_stray_quote,
                      !is_wide && IsUsual(c.layout.dialect, options));
  };
  return rank(a) > rank(b);
}

Result<Candidate> FindBest(const InputFile& file, const CsvOptions& options,
                           const GivenColumns& given) {
  // Rows can be long, so the first chunk grows until it has a fair number of lines.
  CsvLayout blank{.skipped_lines = static_cast<size_t>(options.skip.value_or(0))};
  const auto enough_lines = [&](std::string_view text, bool) {
    const CsvLayout more{.skipped_lines = blank.skipped_lines + 3};
    const bool has_enough = more.SkippedBytes(text) < text.size() || text.size() > kLongestRecord;
    return has_enough ? WholeLines(text) : 0;
  };
  ASSIGN_OR_RETURN(ChunkStream chunks, ChunkStream::Open(file, options.encoding, enough_lines));
  ASSIGN_OR_RETURN(std::optional<Chunk> chunk, chunks.Next());
  RETURN_IF_ERROR(chunk->CheckUtf8());
  const std::optional<char> stated = StatedDelimiter(chunk->text);
  if (stated) blank.skipped_lines = std::max<size_t>(blank.skipped_lines, 1);
  std::optional<Candidate> best;
  for (const Dialect& dialect : Dialects(stated, options)) {
    // Reading the text once more can only help if it has the characters.
    const auto has = [&](char c) { return chunk->text.find(c) != std::string_view::npos; };
    if (best && !IsUsual(dialect, options) && !has(dialect.delimiter)) continue;
    if (best && !options.escape && dialect.escape == '\\' && !has('\\')) continue;
    // Quotes are text only if they make no sense as quotes.
    if (best && dialect.quote == '\0' && !options.quote && best->score == 1) continue;
    CheckCancelled();
    blank.dialect = dialect;
    const Candidate candidate = Try(*chunk, blank, options, given);
    if (dialect.quote == '\0' && !options.quote && candidate.layout.width < 2) continue;
    if (!best || IsBetter(candidate, *best, options)) best = candidate;
  }
  if (best->layout.width > kMostFileColumns) return CannotRead(file.name(), TooManyFileColumns());
  if (best->layout.names.empty() && !chunk->is_last)
    return CannotRead(file.name(), Status::Invalid("no row ends in its first 512 KiB"));
  return std::move(*best);
}

// Holds the last row that is not empty back for the next chunk, with the empty ones after it.
// Whether those are NULLs or padding depends on that row, and on whether the file ends there.
size_t RowsSafeToCut(std::string_view text, const Dialect& dialect) {
  constexpr size_t kMostHeldBack = 16 << 20;
  const size_t last = text.substr(0, WholeLines(text))
                          .find_last_not_of(std::string{dialect.delimiter, ' ', '\t', '\r', '\n'});
  const size_t whole =
      last == std::string_view::npos ? 0 : WholeRows(text.substr(0, last + 1), dialect);
  return whole == 0 && text.size() > kMostHeldBack ? WholeRows(text, dialect) : whole;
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

BoundaryFinder CsvLayout::MakeBoundaryFinder() const {
  return [*this](std::string_view text, bool is_first) -> size_t {
    const size_t skipped = is_first ? SkippedBytes(text) : 0;
    const size_t whole = RowsSafeToCut(text.substr(skipped), dialect);
    if (!is_first || whole == 0) return whole;
    // The header must be in the first chunk.
    Tokenizer tokens(dialect);
    tokens.Split(text.substr(skipped, whole));
    return tokens.row_count() >= skipped_rows ? skipped + whole : 0;
  };
}

Result<std::vector<CsvLayout>> SniffLayouts(const ReadRequest& request, const CsvOptions& options) {
  GivenColumns given(options, request.declared);
  // As a sample row has them.
  for (std::string& name : given.names) {
    if (options.escape_formulas && NeedsFormulaEscape(name)) name.insert(0, "'");
    name = std::string(TrimCell(name));
  }
  std::vector<Candidate> found;
  std::set<std::string> headers;
  for (const InputFile& file : request.files) {
    RETURN_IF_ERROR(request.query->CheckRunning());
    ASSIGN_OR_RETURN(found.emplace_back(), FindBest(file, options, given));
    if (found.back().layout.has_header) headers.insert(found.back().first_row);
  }
  CsvOptions with_header = options;
  with_header.header = true;
  std::vector<CsvLayout> layouts;
  for (size_t i = 0; i < found.size(); ++i) {
    // What is the header in one file is the header in all.
    if (!found[i].layout.has_header && headers.contains(found[i].first_row)) {
      ASSIGN_OR_RETURN(found[i], FindBest(request.files[i], with_header, given));
    }
    RETURN_IF_ERROR(found[i].ambiguity);
    layouts.push_back(std::move(found[i].layout));
  }
  return layouts;
}

}  // namespace bowstring
