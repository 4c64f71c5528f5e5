// Opening Excel workbooks as one table. Opening reads the first rows of each sheet to find its
// header (sheet_start.cc), and then all its rows to find the types (survey.cc). A scan reads it
// once more (sheet_scan.cc), so that no more than a batch of cells is ever held.
#include "common/collections.h"
#include "formats/excel/sheet_scan.h"
#include "formats/readers.h"
#include "runtime/parallel.h"

namespace bowstring {
namespace {

using SheetLayoutPtr = std::shared_ptr<const SheetLayout>;

Result<SheetLayoutPtr> SharedSurvey(const SheetStart& start, const DeclaredColumns& declared,
                                    const TaskContext& query) {
  ASSIGN_OR_RETURN(SheetLayout layout, SurveySheet(start, declared, query));
  return std::make_shared<const SheetLayout>(std::move(layout));
}

// One sheet, with the types of the table that it is part of.
class SheetTable : public Table {
 public:
  // Without a layout, each scan surveys the sheet first.
  SheetTable(SheetStart start, SheetLayoutPtr layout, std::shared_ptr<arrow::Schema> schema,
             DeclaredColumns declared)
      : start_(std::move(start)),
        layout_(std::move(layout)),
        schema_(std::move(schema)),
        declared_(std::move(declared)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override {
    return layout_ != nullptr ? layout_->end_row - layout_->first_row : kUnknownRows;
  }

 private:
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    ASSIGN_OR_RETURN(SheetLayoutPtr layout,
                     layout_ != nullptr ? layout_ : SharedSurvey(start_, declared_, query));
    UnionByName names;
    names.Add(schema_->field_names());
    const std::vector<size_t> numbers = names.Add(layout->names);
    std::vector<std::optional<uint32_t>> positions(names.names().size());
    for (uint32_t i = 0; i < numbers.size(); ++i) positions[numbers[i]] = i;
    auto columns = Map(spec.ColumnIndices(), [&](int index) {
      const arrow::Field& field = *schema_->field(index);
      return SheetColumn{field.name(), LogicalType::Of(field.type()),
                         declared_.TypeOf(field.name()).has_value(), positions[index]};
    });
    return ScanSheet(std::move(layout), std::move(columns), query);
  }

  SheetStart start_;
  SheetLayoutPtr layout_;
  std::shared_ptr<arrow::Schema> schema_;
  DeclaredColumns declared_;
};

Result<std::vector<SheetLayoutPtr>> SurveyAll(const std::vector<SheetStart>& starts,
                                              const ReadRequest& request) {
  std::vector<Result<SheetLayoutPtr>> found(starts.size());
  RETURN_IF_ERROR(ParallelFor(*request.query, found.size(), [&](size_t i) {
    RETURN_IF_ERROR(request.query->CheckRunning());
    found[i] = SharedSurvey(starts[i], request.declared, *request.query);
    return Status::OK();
  }));
  // The error does not depend on which thread was first.
  return TryMap(found, [](const Result<SheetLayoutPtr>& layout) { return layout; });
}

Result<FileSet> OpenSheets(std::vector<SheetStart> starts, const ReadRequest& request,
                           const ExcelOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<SheetLayoutPtr> layouts, SurveyAll(starts, request));
  FileSet file_set;
  UnionByName names;
  std::vector<CellTypes> types;
  std::vector<std::vector<size_t>> numbers;
  for (const SheetLayoutPtr& layout : layouts) {
    const std::vector<size_t>& own = numbers.emplace_back(names.Add(layout->names));
    types.resize(names.names().size());
    for (size_t i = 0; i < own.size(); ++i) types[own[i]].Merge(layout->columns[i].types);
    file_set.rows += layout->end_row - layout->first_row;
  }
  if (types.empty()) {
    return Error(ErrorCode::kInvalidFile, starts[0].source->sheet.Where(), " is empty",
                 options.skip || options.range.first.column ? " where range and skip point" : "")
        .Hint("set columns to read it as a table of no rows")
        .ToStatus();
  }
  arrow::FieldVector fields;
  for (size_t i = 0; i < types.size(); ++i) {
    const std::string& name = names.names()[i];
    const LogicalType found = options.all_varchar ? LogicalType::Varchar() : types[i].Common();
    fields.push_back(arrow::field(name, request.declared.TypeOf(name).value_or(found).ToArrow()));
  }
  file_set.schema = arrow::schema(fields);
  file_set.open = [starts = std::move(starts), layouts, numbers, fields,
                   declared = request.declared](size_t file) -> TablePtr {
    auto own = arrow::schema(Map(numbers[file], [&](size_t i) { return fields[i]; }));
    return std::make_shared<const SheetTable>(starts[file], layouts[file], own, declared);
  };
  return file_set;
}

}  // namespace

FormatReader ExcelReader(OptionReader* options, std::shared_ptr<arrow::Schema> known) {
  return [excel = ExcelOptions(options), known](const ReadRequest& request) -> Result<FileSet> {
    ASSIGN_OR_RETURN(std::vector<SheetStart> starts, FindSheetStarts(request, excel));
    // A column that is a partition key too comes from the folder only where a sheet lacks it.
    const auto is_stored = [&](const std::string& key) { return HasName(known->fields(), key); };
    if (known == nullptr || std::ranges::any_of(request.partition_keys, is_stored))
      return OpenSheets(std::move(starts), request, excel);
    return FileSet{known, 0, [starts, known, declared = request.declared](size_t file) -> TablePtr {
                     return std::make_shared<const SheetTable>(starts[file], nullptr, known,
                                                               declared);
                   }};
  };
}

}  // namespace bowstring
