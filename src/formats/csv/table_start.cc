#include "formats/csv/table_start.h"

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/csv/header.h"
#include "formats/csv/titles.h"

namespace bowstring {
namespace {

std::string RowText(const SampleRow& row, char delimiter) {
  return JoinTexts(row.cells, {&delimiter, 1});
}

Titles TitlesOf(SampleRows rows, bool is_usual_delimiter, const TableOptions& options,
                const GivenColumns& given) {
  const auto is_named = [&](const SampleRow& row) {
    return std::ranges::all_of(row.cells, [&](const std::string& cell) {
      return cell.empty() || ContainsIgnoreCase(given.names, cell);
    });
  };
  if (options.skip || options.header == false || is_named(rows[0])) return {};
  Titles titles = FindTitles(rows, is_usual_delimiter);
  titles.are_certain |= is_named(rows[titles.count]);
  // With header = true, the first line is the header if it can be.
  const bool can_be_header = rows[0].cells.size() == rows[titles.count].cells.size();
  return options.header == true && (can_be_header || !titles.are_certain) ? Titles() : titles;
}

// Going by position would give a column the values that the header has under another name.
Status CheckPositions(const InputFile& file, const std::vector<std::string>& names,
                      const std::vector<std::string>& header) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (EqualsIgnoreCase(names[i], header[i]) || !ContainsIgnoreCase(header, names[i])) continue;
    return Error(ErrorCode::kAmbiguousFile, "the header of ", QuoteString(file.name()), " has ",
                 Quoted(names[i]), " in another position than it is declared in")
        .Detail("the header is ", JoinTexts(header), ", and lacks some of the declared columns")
        .Hint("spell the columns as the header does, or go by position with names = [",
              JoinTexts(Map(names, QuoteString)), "]")
        .ToStatus();
  }
  return Status::OK();
}

}  // namespace

GivenColumns::GivenColumns(const TableOptions& options, const DeclaredColumns& declared)
    : names(options.names), is_all_text(options.all_varchar) {
  if (!declared.is_complete) return;
  const auto is_text = [](const auto& field) { return IsText(LogicalType::Of(field->type())); };
  is_all_text |= std::ranges::all_of(declared.fields, is_text);
  if (names.empty()) names = arrow::Schema(declared.fields).field_names();
}

TableStart FindTableStart(SampleRows all, const TableOptions& options, const GivenColumns& given,
                          const RowPlaces& places) {
  const auto ambiguous = [&](const SampleRow& row, std::string_view what) {
    return Error(ErrorCode::kAmbiguousFile, places.where(row), what)
        .Detail("it is ", Excerpt(RowText(row, places.delimiter)));
  };
  const Titles titles = TitlesOf(all, places.is_usual_delimiter, options, given);
  const SampleRows rows = all.subspan(titles.count);
  TableStart start{titles.count};
  if (!titles.are_certain) {
    start.ambiguity =
        ambiguous(all[0], " may be the header, or a title above it")
            .Hint("set skip = 0 if it is the header, or skip = ", places.skip_to(rows[0]),
                  " if that is ", Excerpt(RowText(rows[0], places.delimiter)))
            .ToStatus();
  }
  std::optional<bool> has_header = titles.count > 0 ? true : options.header;
  if (!has_header) has_header = StartsWithHeader(rows, given.names);
  if (!has_header) {
    start.ambiguity = ambiguous(rows[0], " may be the header, or a row of data")
                          .Hint("set header = true or header = false")
                          .ToStatus();
  }
  start.has_header = has_header == true;
  if (!start.has_header || rows.size() == 1) return start;
  start.skips_units = options.skip_units == true;
  if (!options.skip_units && options.null_texts.empty() && !given.is_all_text &&
      StartsWithUnits(rows.subspan(1))) {
    start.ambiguity &= ambiguous(rows[1], " looks like a row of units")
                           .Hint("set skip_units = true to leave it out, or false to keep it")
                           .ToStatus();
  }
  return start;
}

void NameUnnamedColumns(std::vector<std::string>* names) {
  for (size_t i = 0; i < names->size(); ++i) {
    if ((*names)[i].empty()) (*names)[i] = Concat("column", i);
  }
}

Status ApplyNames(const InputFile& file, const DeclaredColumns& declared,
                  const TableOptions& options, bool has_header, std::vector<std::string>* own) {
  std::vector<std::string>& header = *own;
  std::vector<std::string> names = options.names;
  if (declared.is_complete && names.empty()) {
    const auto is_in_header = [&](const std::string& name) {
      return ContainsIgnoreCase(header, name);
    };
    names = arrow::Schema(declared.fields).field_names();
    if (std::ranges::all_of(names, is_in_header)) return Status::OK();
  }
  if (header.empty()) header = names;
  if (names.size() > header.size() || (declared.is_complete && names.size() < header.size())) {
    return Error(ErrorCode::kInvalidArgument, names.size(), " columns are named, but ",
                 QuoteString(file.name()), " has ", header.size())
        .Detail("its own are ", JoinTexts(header))
        .ToStatus();
  }
  if (has_header && options.names.empty()) RETURN_IF_ERROR(CheckPositions(file, names, header));
  std::ranges::copy(names, header.begin());
  return Status::OK();
}

}  // namespace bowstring
