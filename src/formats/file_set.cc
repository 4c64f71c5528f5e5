#include "formats/file_set.h"

#include "common/identifier.h"
#include "formats/hive.h"
#include "functions/coercion.h"
#include "tables/widening.h"

namespace bowstring {
namespace {

Status NoCommonType(const arrow::Field& own, const InputFile& file, const LogicalType& before) {
  const LogicalType cast =
      CommonType(std::array{Argument{before}, Argument{LogicalType::Of(own.type())}})
          .ValueOr(LogicalType::Varchar());
  return Error(ErrorCode::kTypeMismatch, "column ", Quoted(own.name()), " is ",
               LogicalType::Of(own.type()).name(), " in ", QuoteString(file.name()), " but ",
               before.name(), " in the files before it")
      .Hint(TypesHint(own.name(), cast))
      .ToStatus();
}

}  // namespace

std::string TypesHint(const std::string& column, const LogicalType& type) {
  return Concat("set types, as in types = {", QuoteString(column), ": ", QuoteString(type.name()),
                "}");
}

bool HasName(const arrow::FieldVector& fields, std::string_view name) {
  return std::ranges::any_of(fields,
                             [&](auto& own) { return EqualsIgnoreCase(own->name(), name); });
}

std::optional<LogicalType> DeclaredColumns::TypeOf(std::string_view name) const {
  std::optional<LogicalType> type;
  for (const auto& field : fields) {
    if (field->name() == name) return LogicalType::Of(field->type());
    if (EqualsIgnoreCase(field->name(), name)) type = LogicalType::Of(field->type());
  }
  return type;
}

// Where a file has both `a` and `A`, each first takes the column that is spelt as it is.
std::vector<size_t> UnionByName::Add(const std::vector<std::string>& names) {
  std::vector<size_t> numbers(names.size(), SIZE_MAX);
  std::vector<bool> is_taken(names_.size() + names.size());
  for (const bool exactly : {true, false}) {
    // Where the search for each name goes on, so that one which repeats is not quadratic.
    std::unordered_map<std::string, size_t> searched;
    for (size_t i = 0; i < names.size(); ++i) {
      if (numbers[i] != SIZE_MAX) continue;
      const std::string folded = FoldCase(names[i]);
      std::vector<size_t>& alike = numbers_[folded];
      size_t& start = searched[exactly ? names[i] : folded];
      const auto rest = std::ranges::next(alike.begin(), static_cast<ptrdiff_t>(start));
      const auto found = std::find_if(rest, alike.end(), [&](size_t number) {
        return !is_taken[number] && (!exactly || names_[number] == names[i]);
      });
      start = found - alike.begin();
      if (found == alike.end() && exactly) continue;
      numbers[i] = found != alike.end() ? *found : alike.emplace_back(names_.size());
      if (numbers[i] == names_.size()) names_.push_back(names[i]);
      is_taken[numbers[i]] = true;
    }
  }
  return numbers;
}

Result<FileSet> GroupTypedFiles(const ReadRequest& request,
                                Result<TablePtr> (*open)(const InputFile&)) {
  const std::vector<InputFile>& files = request.files;
  if (files.size() == 1) {
    ASSIGN_OR_RETURN(TablePtr only, open(files[0]));
    return FileSet{only->schema(), only->EstimateRows(),
                   [only](size_t) -> TablePtr { return only; }, RecordedKeys(*only->schema())};
  }
  FileSet file_set{.open = [files, open](size_t file) { return open(files[file]); }};
  UnionByName columns;
  arrow::FieldVector fields;
  for (const InputFile& file : files) {
    RETURN_IF_ERROR(request.query->CheckRunning());
    ASSIGN_OR_RETURN(const TablePtr table, open(file));
    file_set.rows += table->EstimateRows();
    for (const auto& key : RecordedKeys(*table->schema())) {
      const auto is_it = [&](const auto& other) { return other->Equals(key); };
      if (std::ranges::none_of(file_set.recorded_keys, is_it))
        file_set.recorded_keys.push_back(key);
    }
    const std::vector<size_t> numbers = columns.Add(table->schema()->field_names());
    for (size_t i = 0; i < numbers.size(); ++i) {
      const auto& own = table->schema()->fields()[i];
      if (numbers[i] == fields.size()) fields.push_back(own->WithNullable(true));
      auto& field = fields[numbers[i]];
      if (field->type()->Equals(own->type()) || request.declared.TypeOf(own->name())) continue;
      const LogicalType before = LogicalType::Of(field->type());
      const auto common = WidenedType(before, LogicalType::Of(own->type()));
      if (!common) return NoCommonType(*own, file, before);
      field = field->WithType(common->ToArrow());
    }
  }
  file_set.schema = arrow::schema(std::move(fields));
  return file_set;
}

}  // namespace bowstring
