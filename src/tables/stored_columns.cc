#include "tables/stored_columns.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/iterator.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/hive.h"
#include "formats/readers.h"
#include "formats/text/inference_sample.h"
#include "runtime/cancellation.h"
#include "tables/format_choice.h"
#include "tables/row_scan.h"
#include "tables/widening.h"
#include "types/arrow_import.h"
#include "vector/from_arrow.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

// An Arrow type alone cannot name a HUGEINT or an ENUM.
LogicalType TypeOfColumn(const arrow::Field& column) {
  return LogicalType::Of(ImportField(column.Copy())->type());
}

bool IsCsv(FileFormat format) { return format == FileFormat::kCsv || format == FileFormat::kTsv; }

// A CSV file is read with the writer's delimiter, and with its first line as the names.
Result<TablePtr> OpenExisting(const ExistingFile& existing) {
  const InputFile file(existing.file.info.path(), existing.file.info, existing.access);
  if (!IsText(existing.format)) {
    ASSIGN_OR_RETURN(const TypedFile typed, OpenerOf(existing.format)(file));
    return typed.table;
  }
  const char usual = existing.format == FileFormat::kTsv ? '\t' : ',';
  OptionReader options(
      {{"delim",
        OptionReader(existing.write_options).Character("delim sep delimiter").value_or(usual)},
       {"header", true},
       {"skip", 0},
       {"all_varchar", true},
       {"skip_total", false}});
  const FormatReader read =
      IsCsv(existing.format) ? CsvReader(&options, false) : JsonReader(&options);
  ASSIGN_OR_RETURN(const FileSet found,
                   read({{file}, {}, std::make_shared<InferenceSample>(), CurrentQuery::Get()}));
  return found.open(0);
}

// For each of `names`, its position among the columns of `rows`, or else one beyond them.
std::vector<size_t> PositionsIn(const arrow::Schema& rows, const std::vector<std::string>& names) {
  UnionByName columns;
  columns.Add(rows.field_names());
  return columns.Add(names);
}

std::vector<std::string> NamesOf(const arrow::FieldVector& fields) {
  return Map(fields, [](const auto& field) { return field->name(); });
}

Status OtherColumns(const arrow::FieldVector& own, const arrow::FieldVector& old,
                    const ExistingFile& existing) {
  return Error(ErrorCode::kTypeMismatch, "the new rows have other columns than ",
               QuoteString(existing.file.info.path()))
      .Detail("besides the keys, it has ", JoinTexts(Map(NamesOf(old), Quoted)), ", and they have ",
              JoinTexts(Map(NamesOf(own), Quoted)))
      .Hint(IsCsv(existing.format) ? "select the same columns, and set the same delim and header"
                                   : "select the same columns")
      .ToStatus();
}

Result<std::shared_ptr<arrow::Field>> FitType(const arrow::Field& own, const arrow::Field& old,
                                              const ExistingFile& existing) {
  const LogicalType type = TypeOfColumn(own), stored = TypeOfColumn(old);
  if (IsNull(stored) || type == stored) return own.WithName(old.name());
  if (WidenedType(stored, type) == stored)
    return OutputField(arrow::field(old.name(), stored.ToArrow()));
  return Error(ErrorCode::kTypeMismatch, "column ", Quoted(own.name()), " is ", type.name(),
               " in the new rows but ", stored.name(), " in ",
               QuoteString(existing.file.info.path()))
      .Hint("cast it to ", stored.name())
      .ToStatus();
}

// `own` and `old` are without the keys.
Result<arrow::FieldVector> FitValues(const arrow::FieldVector& own, const arrow::FieldVector& old,
                                     const ExistingFile& existing) {
  const std::vector<size_t> positions = PositionsIn(arrow::Schema(own), NamesOf(old));
  const bool has_all = std::ranges::all_of(positions, [&](size_t i) { return i < own.size(); });
  const bool is_csv = IsCsv(existing.format);
  if (is_csv && OptionReader(existing.write_options).Flag("header has_header") == false) {
    if (old.size() == own.size() && !has_all) return arrow::FieldVector(own);
    return OtherColumns(own, old, existing);
  }
  // JSON records may leave out the keys that are NULL.
  if (has_all && IsText(existing.format) && !is_csv) return arrow::FieldVector(own);
  if (!has_all || old.size() != own.size()) return OtherColumns(own, old, existing);
  arrow::FieldVector fitted;
  for (size_t i = 0; i < old.size(); ++i) {
    const arrow::Field& column = *own[positions[i]];
    ASSIGN_OR_RETURN(fitted.emplace_back(),
                     is_csv ? column.WithName(old[i]->name()) : FitType(column, *old[i], existing));
  }
  return fitted;
}

}  // namespace

Result<bool> HasRows(const ExistingFile& existing) {
  // Readers of text take no file that has nothing but white space or an empty array.
  if (IsText(existing.format)) {
    constexpr int64_t kEnough = 16;
    const InputFile file(existing.file.info.path(), existing.file.info, existing.access);
    ASSIGN_OR_RETURN(const std::string start, file.ReadStart(kEnough));
    if (start.size() < kEnough && start.find_first_not_of("[] \n") == std::string::npos)
      return false;
    if (OptionReader(existing.write_options).Flag("header has_header") == false) return true;
  }
  ASSIGN_OR_RETURN(const TablePtr table, OpenExisting(existing));
  ASSIGN_OR_RETURN(const auto rows, RowScan::Of(table, {}));
  ASSIGN_OR_RETURN(const std::optional<Batch> first, rows->Next());
  return first.has_value();
}

Result<std::shared_ptr<arrow::Schema>> FitColumns(const arrow::Schema& rows,
                                                  const std::vector<std::string>& keys,
                                                  const ExistingFile& existing) {
  ASSIGN_OR_RETURN(const TablePtr table, OpenExisting(existing));
  // Some writers keep the keys in the files too.
  const auto without_keys = [&](arrow::FieldVector fields) {
    std::erase_if(fields,
                  [&](const auto& field) { return ContainsIgnoreCase(keys, field->name()); });
    return fields;
  };
  ASSIGN_OR_RETURN(
      arrow::FieldVector fitted,
      FitValues(without_keys(rows.fields()), without_keys(table->schema()->fields()), existing));
  const arrow::FieldVector recorded = RecordedKeys(*table->schema());
  const std::vector<size_t> positions = PositionsIn(rows, keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    std::shared_ptr<arrow::Field> key = rows.fields()[positions[i]];
    // A folder's name does not show the width of an integer.
    if (recorded.size() == keys.size() &&
        !(IsInteger(TypeOfColumn(*key)) && IsInteger(TypeOfColumn(*recorded[i])))) {
      ASSIGN_OR_RETURN(key, FitType(*key, *recorded[i], existing));
    }
    fitted.push_back(key->WithName(keys[i]));
  }
  return arrow::schema(std::move(fitted), rows.metadata());
}

Result<std::shared_ptr<arrow::RecordBatchReader>> AsStored(arrow::RecordBatchReader* rows,
                                                           std::shared_ptr<arrow::Schema> stored) {
  using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
  if (stored->Equals(*rows->schema()))
    return std::shared_ptr<arrow::RecordBatchReader>(rows, [](auto*) {});
  auto next = [rows, stored, positions = PositionsIn(*rows->schema(), stored->field_names()),
               from = ArrowWriter(rows->schema()).types(),
               to = ArrowWriter(stored).types()]() -> Result<BatchPtr> {
    ASSIGN_OR_RETURN(const BatchPtr batch, rows->Next());
    if (batch == nullptr) return nullptr;
    arrow::ArrayVector columns = Map(positions, [&](size_t i) { return batch->columns()[i]; });
    for (size_t i = 0; i < columns.size(); ++i) {
      const LogicalType& own = from[positions[i]];
      if (own == to[i]) continue;
      ASSIGN_OR_RETURN(Vector values,
                       ArrowReader(own).Read(columns[i]->data(), 0, batch->num_rows()));
      ASSIGN_OR_RETURN(values, Widen(values, own, to[i], Inexact::kRefuse, {}));
      ASSIGN_OR_RETURN(columns[i], ToArrow(values, to[i], stored->fields()[i]->type()));
    }
    return arrow::RecordBatch::Make(stored, batch->num_rows(), std::move(columns));
  };
  return arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(std::move(next)),
                                                    std::move(stored));
}

}  // namespace bowstring
