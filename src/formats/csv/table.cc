// Opening CSV files as one table. Each has its own layout, and a column's type fits them all.
#include <map>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/csv/csv_file.h"
#include "formats/csv/table_start.h"
#include "formats/readers.h"
#include "formats/text/declared.h"

namespace bowstring {
namespace {

ValueParser::Kind CommonKind(ValueParser::Kind a, ValueParser::Kind b) {
  const auto [narrow, wide] = std::minmax(a, b);
  const bool widens =
      wide == narrow + 1 && (narrow == ValueParser::kInteger || narrow == ValueParser::kDate);
  return a == b || widens ? wide : ValueParser::kText;
}

class CsvSampler {
 public:
  CsvSampler(const ReadRequest& request, const CsvOptions& options)
      : request_(request), options_(options) {}

  Status Add(const InputFile& file, CsvLayout layout) {
    RETURN_IF_ERROR(
        ApplyNames(file, request_.declared, options_, layout.has_header, &layout.names));
    if (layout.width == 0) layout.width = layout.names.size();
    const std::vector<size_t> numbers = names_.Add(layout.names);
    const char delimiter = layout.dialect.delimiter;
    std::vector<TypeGuess>& guesses = guesses_[delimiter];
    for (auto& [mark, each] : guesses_) each.resize(names_.names().size());
    CsvRows rows(layout, options_);
    const auto observe = [&](Chunk chunk) -> Result<size_t> {
      RETURN_IF_ERROR(rows.LoadWhatFits(std::move(chunk)));
      for (size_t column = 0; column < numbers.size(); ++column) {
        TypeGuess& guess = guesses[numbers[column]];
        // In a declared column, a stray word must not hide how the values are written.
        const auto declared = request_.declared.TypeOf(layout.names[column]);
        const bool takes_words = !declared || !(IsNumeric(*declared) || IsDated(*declared));
        for (size_t row = 0; row < rows.size() && !guess.is_text(); ++row) {
          const std::string_view text = rows.ValueText(row, column);
          if (takes_words)
            guess.Observe(text, options_.formats);
          else
            guess.ObserveUnlessWord(text, options_.formats);
        }
      }
      return rows.size();
    };
    ASSIGN_OR_RETURN(const double count,
                     SampleFile(request_, file, options_, layout.MakeBoundaryFinder(), observe,
                                [&](size_t bytes) { return WantsMore(delimiter, bytes); }));
    members_.push_back({file, layout, numbers, count});
    return Status::OK();
  }

  Result<FileSet> Finish() {
    if (names_.names().empty()) {
      return Error(ErrorCode::kInvalidFile, QuoteString(request_.files[0].name()), " is empty")
          .Hint("set columns to read it as a table of no rows")
          .ToStatus();
    }
    std::map<char, std::vector<CsvColumn>> columns;
    for (const auto& [delimiter, guesses] : guesses_) columns[delimiter] = Decide(delimiter);
    for (size_t i = 0; i < names_.names().size(); ++i) {
      std::optional<ValueParser::Kind> common;
      for (const auto& [delimiter, own] : columns) {
        const ValueParser::Kind kind = own[i].parser.kind;
        if (guesses_.at(delimiter)[i].has_values())
          common = CommonKind(common.value_or(kind), kind);
      }
      for (auto& [delimiter, own] : columns) {
        own[i].parser.kind = common.value_or(ValueParser::kText);
        own[i].has_values = common.has_value();
      }
    }
    FileSet file_set{SchemaOf(columns.begin()->second)};
    for (const Member& member : members_) file_set.rows += member.rows;
    file_set.open = [members = std::move(members_), columns, options = options_,
                     inference_sample = request_.inference_sample](size_t file) -> TablePtr {
      const Member& member = members[file];
      return std::make_shared<const CsvFile>(CsvFile::Info{
          member.file, member.layout, options,
          Map(member.numbers,
              [&](size_t i) { return columns.at(member.layout.dialect.delimiter)[i]; }),
          inference_sample, member.rows});
    };
    return file_set;
  }

 private:
  struct Member {
    InputFile file;
    CsvLayout layout;
    std::vector<size_t> numbers;
    double rows;
  };

  std::vector<CsvColumn> Decide(char delimiter) const {
    return DecideColumns(names_.names(), guesses_.at(delimiter), request_, options_, delimiter);
  }

  // Sampling goes on to the end of the file while a column is ambiguous, and for a limited number
  // of bytes while one has had no value.
  bool WantsMore(char delimiter, size_t bytes) const {
    constexpr size_t kMostForEmptyColumn = 32 << 20;
    const std::vector<CsvColumn> columns = Decide(delimiter);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!columns[i].ambiguity.ok()) return true;
      if (!columns[i].declared && !guesses_.at(delimiter)[i].has_values() &&
          bytes < kMostForEmptyColumn / request_.files.size())
        return true;
    }
    return false;
  }

  const ReadRequest& request_;
  const CsvOptions& options_;
  UnionByName names_;
  // By delimiter, as files that differ in that may well differ in their conventions.
  std::map<char, std::vector<TypeGuess>> guesses_;
  std::vector<Member> members_;
};

}  // namespace

FormatReader CsvReader(OptionReader* options, bool prefers_tabs) {
  return [csv = CsvOptions(options, prefers_tabs)](const ReadRequest& request) -> Result<FileSet> {
    CsvSampler sampler(request, csv);
    ASSIGN_OR_RETURN(std::vector<CsvLayout> layouts, SniffLayouts(request, csv));
    for (size_t i = 0; i < layouts.size(); ++i)
      RETURN_IF_ERROR(sampler.Add(request.files[i], std::move(layouts[i])));
    return sampler.Finish();
  };
}

}  // namespace bowstring
