// Finding what a name means among the columns of one scope. docs/names.md gives the rules.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "bowstring/sql_schema.h"
#include "common/identifier.h"

namespace bowstring {

using NameParts = std::span<const Identifier>;

// One column of one DataFrame, and the column of the frame before that it continues. A handle is
// one of these, and reaches the columns that have it among their ancestors.
struct ColumnOrigin {
  std::shared_ptr<const ColumnOrigin> parent;
  // The first of the line; equal for all columns that might be related.
  const ColumnOrigin* root = this;
  // What a subquery's plan knows the column by, until the subquery is used in a step.
  ColumnId id = NewColumnId();
};

uint64_t NewRelationId();

struct ColumnMatch {
  int index;
  // The parts that are left over, which name struct fields.
  NameParts fields;
};

// Nothing if this scope has no reading of the name, so that an outer one may. Fails if there are
// several, or if a relation here has the name's qualifier but not its column.
Result<std::optional<ColumnMatch>> LookUp(const SQLSchema& scope, NameParts name);

// The error for a name that none of `scopes`, innermost first, has a reading of.
Status NotFound(std::span<const SQLSchema> scopes, NameParts name);

// A name that has to be a whole column of this scope.
Result<int> FindColumn(const SQLSchema& scope, NameParts name);

// The one column among `matches`, all of which the name could mean.
Result<int> ChooseColumn(const SQLSchema& scope, std::span<const int> matches, NameParts name);

// The columns of `t.*`, or none if no relation here is named so.
Result<std::vector<SQLField>> ColumnsOfRelation(const SQLSchema& scope, NameParts qualifier);
Status UnknownRelation(std::span<const SQLSchema> scopes, NameParts qualifier);

Result<int> FindStructField(const arrow::DataType& type, const Identifier& name);

}  // namespace bowstring
