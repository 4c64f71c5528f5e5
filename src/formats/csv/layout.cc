// Each dialect cuts the first lines into rows, and the one that leaves the fewest of them
// unexplained wins.
#include "formats/csv/layout.h"

#include <ranges>
#include <tuple>

#include "common/collections.h"
#include "common/identifier.h"
#include "common/stop_point.h"
#include "formats/csv/header.h"
#include "formats/file_limits.h"

namespace bowstring {
namespace {

constexpr size_t kRowsLookedAt = 500;

std::vector<SampleRow> FirstRows(const Tokenizer& tokens) {
  const auto is_quoted = [](Cell cell) { return cell.form != Cell::kBare; };
  std::vector<SampleRow> rows;
  for (size_t i = 0; i < tokens.row_count() && rows.size() < kRowsLookedAt; ++i) {
    if (tokens.IsBlank(tokens.row(i))) continue;
    // One cell too many is enough to refuse the file.
    const CellRow row = tokens.row(i).first(std::min(tokens.row(i).size(), kMostFileColumns + 1));
    rows.push_back(
        {i, Map(row, [&](Cell cell) { return std::string(TrimCell(tokens.Unescaped(cell))); }),
         std::ranges::all_of(row, is_quoted), is_quoted(row[0]),
         row.size() > 1 && tokens.RawText(row[1]).starts_with(' ')});
  }
  return rows;
}

// Sets the names and the width.
void NameColumns(const SampleRow& first, bool is_header, SampleRows data, CsvLayout* layout) {
  const size_t own = layout->width = first.cells.size();
  layout->names = is_header ? first.cells : std::vector<std::string>(own);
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
  for (size_t i = 0; i < layout->names.size(); ++i) {
    if (layout->names[i].empty()) layout->names[i] = Concat("column", i);
  }
}

struct Candidate {
  CsvLayout layout;
  // The rows that are of the table, and their share of all.
  size_t fitting = 0;
  double score = 0;
  // The row under the header, if it may be part of that.
  std::string units;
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
  candidate->score = static_cast<double>(candidate->fitting) / static_cast<double>(all);
}

bool IsUsual(const Dialect& dialect, const CsvOptions& options) {
  return dialect.delimiter == options.delimiter.value_or(options.is_named_tsv ? '\t' : ',');
}

Candidate Try(const Chunk& chunk, const CsvLayout& blank, const CsvOptions& options,
              std::span<const std::string> names) {
  Candidate candidate{blank};
  CsvLayout& layout = candidate.layout;
  const std::string_view text = chunk.text.substr(layout.SkippedBytes(chunk.text));
  Tokenizer tokens(layout.dialect);
  tokens.Split(chunk.is_last ? text : text.substr(0, WholeRows(text, layout.dialect)));
  const std::vector<SampleRow> all = FirstRows(tokens);
  if (all.empty()) return candidate;
  const bool may_have_titles = !options.skip && options.header != false;
  const SampleRows rows = SampleRows(all).subspan(
      may_have_titles ? CountTitles(all, IsUsual(layout.dialect, options)) : 0);
  const bool has_header =
      options.header.value_or(rows.size() < all.size() || StartsWithHeader(rows, names));
  SampleRows data = rows.subspan(has_header ? 1 : 0);
  layout.skipped_rows = rows[0].number + (has_header ? 1 : 0);
  if (has_header && !data.empty() && options.skip_units == true) {
    layout.skipped_rows = data[0].number + 1;
    data = data.subspan(1);
  } else if (has_header && !options.skip_units && options.null_texts.empty() &&
             !options.all_varchar && StartsWithUnits(data)) {
    candidate.units = JoinTexts(data[0].cells, {&layout.dialect.delimiter, 1});
  }
  layout.quoted_nulls =
      options.quoted_nulls.value_or(has_header && rows[0].cells.size() > 1 &&
                                    std::ranges::all_of(rows, &SampleRow::is_all_quoted));
  NameColumns(rows[0], has_header, data, &layout);
  Score(tokens, rows[0].number, &candidate);
  return candidate;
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
    return std::tuple(is_wide, c.score, is_wide ? c.fitting : 0,
                      !is_wide && IsUsual(c.layout.dialect, options));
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

Result<CsvLayout> FindLayout(const InputFile& file, const CsvOptions& options,
                             std::span<const std::string> names) {
  // Rows can be long, so the first chunk grows until it has a fair number of lines.
  CsvLayout blank{.skipped_lines = static_cast<size_t>(options.skip.value_or(0))};
  const auto enough_lines = [&](std::string_view text, bool) {
    const CsvLayout more{.skipped_lines = blank.skipped_lines + 3};
    const bool has_enough = more.SkippedBytes(text) < text.size() || text.size() > kLongestRecord;
    return has_enough ? WholeLines(text) : 0;
  };
  ASSIGN_OR_RETURN(ChunkStream chunks, ChunkStream::Open(file, options.encoding, enough_lines));
  ASSIGN_OR_RETURN(std::optional<Chunk> chunk, chunks.Next());
  RETURN_IF_ERROR(chunk->Decode(options.encoding.empty()));
  const std::optional<char> stated = StatedDelimiter(chunk->text);
  if (stated) blank.skipped_lines = std::max<size_t>(blank.skipped_lines, 1);
  std::optional<Candidate> best;
  for (const Dialect& dialect : Dialects(stated, options)) {
    // Reading the text once more can only help if it has the characters.
    const auto has = [&](char c) { return chunk->text.find(c) != std::string_view::npos; };
    if (best && !IsUsual(dialect, options) && !has(dialect.delimiter)) continue;
    if (best && !options.escape && dialect.escape == '\\' && !has('\\')) continue;
    StopPoint();
    blank.dialect = dialect;
    const Candidate candidate = Try(*chunk, blank, options, names);
    if (dialect.quote == '\0' && !options.quote && candidate.layout.width < 2) continue;
    if (!best || IsBetter(candidate, *best, options)) best = candidate;
  }
  if (best->layout.width > kMostFileColumns) return CannotRead(file.name(), TooManyFileColumns());
  if (best->layout.names.empty() && !chunk->is_last)
    return CannotRead(file.name(), Status::Invalid("no row ends in its first 512 KiB"));
  if (best->units.empty()) return std::move(best->layout);
  return Error(ErrorCode::kAmbiguousFile, "the row under the header of ", QuoteString(file.name()),
               " looks like units")
      .Detail("it is ", Excerpt(best->units), ", which would make columns of values text")
      .Hint("set skip_units = true to leave it out, or false to keep it")
      .ToStatus();
}

}  // namespace bowstring
