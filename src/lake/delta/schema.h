// A Delta table's columns, from and to the JSON that its metadata has for them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "lake/delta/actions.h"
#include "lake/lake_field.h"

namespace bowstring::delta {

// How columns are found in data files: by their own names, by physical names, or by ids.
enum class ColumnMapping : uint8_t { kNone, kName, kId };

ColumnMapping ColumnMappingOf(const Protocol& protocol, const Metadata& metadata);

struct TableSchema {
  // Fails with not_supported for a type that we lack.
  static Result<TableSchema> Of(const Protocol& protocol, const Metadata& metadata);

  // Each field has one stored name, which is its physical one. It has an id if columns are mapped.
  LakeFields columns;
  // The same, but with just what a reader is to find them by.
  LakeFields columns_to_read;
  // Positions in `columns`.
  std::vector<int> partition_columns;
};

inline const std::string& PhysicalName(const LakeField& field) { return field.stored_names[0]; }

// The type of the column that holds such values in a Delta table. Fails if there is none.
Result<LogicalType> StorableType(const std::string& column, const LogicalType& type);

// What a table's columns are to be.
struct Layout {
  // Of storable types.
  arrow::FieldVector columns;
  // For each, the position that it had, or -1 if it is new or of a new type.
  std::vector<int> sources;
  std::vector<int> partition_columns;
};

// Sets the schema and the partition columns, and adds the table features that the types need.
Status SetLayout(const Layout& layout, Protocol* protocol, Metadata* metadata);

}  // namespace bowstring::delta
