#include "tables/sampled_files.h"

#include "common/identifier.h"
#include "formats/text/inference_sample.h"
#include "runtime/cancellation.h"
#include "tables/widening.h"

namespace bowstring {
namespace {

class SampledFiles {
 public:
  SampledFiles(FileSet sample, ReadRequest request, FormatReader read, bool is_text)
      : sample_(std::move(sample)),
        request_(std::move(request)),
        read_(std::move(read)),
        is_text_(is_text) {}

  Result<TablePtr> Open(size_t number) const {
    const bool is_sampled = number == 0 || number + 1 == request_.files.size();
    if (is_sampled) return sample_.open(number == 0 ? 0 : 1);
    // Text is read with the sample, as alone it might get narrower types, and lose a leading zero.
    ReadRequest own = SampleOf(request_);
    if (!is_text_) own.files.clear();
    own.files.push_back(request_.files[number]);
    own.query = CurrentQuery::Get();
    ASSIGN_OR_RETURN(const FileSet files, read_(own));
    ASSIGN_OR_RETURN(TablePtr table, files.open(own.files.size() - 1));
    RETURN_IF_ERROR(Check(*table->schema(), own.files.back()));
    return table;
  }

 private:
  Status Check(const arrow::Schema& found, const InputFile& file) const {
    const arrow::FieldVector& known = sample_.schema->fields();
    UnionByName columns;
    columns.Add(sample_.schema->field_names());
    const std::vector<size_t> numbers = columns.Add(found.field_names());
    for (size_t i = 0; i < numbers.size(); ++i) {
      const arrow::Field& own = *found.fields()[i];
      if (request_.declared.is_complete || request_.declared.TypeOf(own.name())) continue;
      if (numbers[i] >= known.size()) return WrongGuess(file, own, "they have no such column");
      const LogicalType guessed = LogicalType::Of(known[numbers[i]]->type());
      const LogicalType type = LogicalType::Of(own.type());
      if (type != guessed && (is_text_ || WidenedType(guessed, type) != guessed))
        return WrongGuess(file, own, "there it is " + guessed.name());
    }
    return Status::OK();
  }

  Status WrongGuess(const InputFile& file, const arrow::Field& column,
                    const std::string& why) const {
    // A chunk of no file, so that no reader samples it.
    request_.inference_sample->Add({.file_name = std::make_shared<const std::string>()});
    return Error(ErrorCode::kWrongGuess, "column ", Quoted(column.name()), " is ",
                 LogicalType::Of(column.type()).name(), " in ", QuoteString(file.name()))
        .Detail("the columns were taken from the first file and the last, and ", why)
        .Hint("set union_by_name = true, to take them from all files")
        .ToStatus();
  }

  FileSet sample_;
  ReadRequest request_;
  FormatReader read_;
  bool is_text_;
};

}  // namespace

bool IsWorthSampling(const ReadRequest& request) {
  // So many are opened in one round trip anyway.
  constexpr size_t kFewFiles = 16;
  return request.files.size() > kFewFiles && request.files[0].is_remote() &&
         !request.partition_keys.empty() && request.inference_sample->All().empty();
}

ReadRequest SampleOf(const ReadRequest& request) {
  return {{request.files.front(), request.files.back()},
          request.declared,
          request.inference_sample,
          request.query,
          request.partition_keys};
}

std::optional<FileSet> ExtendSample(const FileSet& sample, const ReadRequest& request,
                                    const FormatReader& read, bool is_text) {
  for (const auto& field : request.declared.fields) {
    if (!HasName(sample.schema->fields(), field->name()) &&
        !ContainsIgnoreCase(request.partition_keys, field->name()))
      return std::nullopt;
  }
  double bytes = 0;
  for (const InputFile& file : request.files) bytes += static_cast<double>(file.size());
  const auto sampled_bytes =
      static_cast<double>(request.files.front().size() + request.files.back().size());
  const auto files = std::make_shared<const SampledFiles>(sample, request, read, is_text);
  return FileSet{sample.schema, sample.rows * bytes / std::max(sampled_bytes, 1.0),
                 std::bind_front(&SampledFiles::Open, files), sample.recorded_keys};
}

}  // namespace bowstring
