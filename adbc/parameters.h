// From bound columns to a statement's parameters.
#pragma once

#include <string>
#include <vector>

#include <bowstring/api.h>

#include "results.h"

namespace bowstring::adbc {

// A field for each parameter. Numbered ones have no name, and none has a type before it is bound.
SchemaPtr ParameterSchema(const PreparedStatement& statement);

// Which parameter each column of the bound rows is for.
class ParameterColumns {
 public:
  // By position, unless `by_name` is set or a column is named like a `$name` of the statement.
  static arrow::Result<ParameterColumns> Match(const PreparedStatement& statement,
                                               SchemaPtr columns, bool by_name);

  arrow::Result<Parameters> Row(const arrow::RecordBatch& rows, int64_t row) const;

  // NULL of each column's type, for planning without values.
  Parameters Nulls() const;

 private:
  Parameters Assign(const arrow::ScalarVector& values) const;

  SchemaPtr columns_;
  std::vector<std::string> names_;
};

}  // namespace bowstring::adbc
