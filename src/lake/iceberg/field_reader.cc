#include "lake/iceberg/field_reader.h"

#include <ranges>

#include "common/collections.h"
#include "common/identifier.h"
#include "lake/iceberg/schema.h"
#include "lake/projected_file.h"
#include "runtime/cancellation.h"
#include "tables/row_scan.h"

namespace bowstring::iceberg {
namespace {

// The newest schema that has the field has its widest type.
std::optional<LakeField> NewestColumnReducedTo(const TableMetadata& table, int id) {
  for (const auto& [schema_id, columns] : std::views::reverse(table.schemas)) {
    if (std::optional<LakeField> column = ColumnReducedTo(columns, id)) return column;
  }
  return std::nullopt;
}

}  // namespace

FieldReader::FieldReader(LakeFields columns, const std::vector<int>& ids)
    : optional_(columns), required_(std::move(columns)) {
  for (int column = 0; column < std::ssize(ids); ++column) {
    ColumnPath& path = paths_.emplace_back(column);
    LakeField *optional = &optional_[column], *required = &required_[column];
    for (;; optional = optional->children.data(), required = required->children.data()) {
      optional->is_nullable = true;
      required->is_nullable = false;
      if (optional->id == ids[column]) break;
      path.fields.push_back(0);
    }
  }
}

Result<FieldReader> FieldReader::OfTable(const TableMetadata& table, const std::vector<int>& ids) {
  LakeFields columns;
  for (const int id : ids) {
    std::optional<LakeField> column = NewestColumnReducedTo(table, id);
    if (!column) {
      return Error(ErrorCode::kInvalidFile, "cannot read ", QuoteString(table.path))
          .Detail("rows are deleted by the field with the id ", id, ", which no schema has")
          .ToStatus();
    }
    columns.push_back(std::move(*column));
  }
  return FieldReader(std::move(columns), ids);
}

std::vector<LogicalType> FieldReader::types() const {
  return Map(paths_, [&](const ColumnPath& path) { return FieldAt(optional_, path).type; });
}

Status FieldReader::Read(const ContentFile& file, const FileAccess& access,
                         const TaskContext& query, const Visitor& visit) const {
  const bool is_data = file.entry->content == Content::kData;
  std::map<int, Value> constants;
  if (is_data) {
    ASSIGN_OR_RETURN(constants, PartitionConstants(file, optional_));
  }
  ASSIGN_OR_RETURN(const TablePtr table,
                   OpenProjected(InputFile::OfKnownSize(file.path, file.entry->size, access),
                                 is_data ? optional_ : required_, constants));
  if (file.entry->rows >= 0 && std::cmp_not_equal(table->CountRows().value(), file.entry->rows)) {
    return Error(ErrorCode::kInvalidFile, QuoteString(file.path), " is not what its table records")
        .Detail("it has ", *table->CountRows(), " rows, and not ", file.entry->rows)
        .ToStatus();
  }
  const CurrentQuery current(&query);
  ASSIGN_OR_RETURN(const auto rows, RowScan::Of(table, paths_));
  for (;;) {
    RETURN_IF_ERROR(query.CheckRunning());
    ASSIGN_OR_RETURN(const std::optional<Batch> batch, rows->Next());
    if (!batch) return Status::OK();
    RETURN_IF_ERROR(visit(*batch, static_cast<int64_t>(rows->first_row_id().value())));
  }
}

}  // namespace bowstring::iceberg
