// Writing vectors as Arrow arrays.
#pragma once

#include <memory>

#include "common/error.h"
#include "types/arrow_type.h"
#include "vector/value.h"
#include "vector/vector.h"

namespace bowstring {

// `type` is an OutputType of `meaning`, which is the vector's. The result owns or shares its
// memory, so it outlives the query.
Result<std::shared_ptr<arrow::Array>> ToArrow(const Vector& encoded, const LogicalType& meaning,
                                              const ArrowType& type);
// The same in the type's plainest layout.
Result<std::shared_ptr<arrow::Array>> ToArrow(const Vector& encoded, const LogicalType& type);

Result<std::shared_ptr<arrow::Scalar>> ToScalar(const Value& value, const ArrowType& type);

// Writes batches under a schema of OutputFields.
class ArrowWriter {
 public:
  explicit ArrowWriter(std::shared_ptr<arrow::Schema> schema);

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  // What each column's vectors hold.
  const std::vector<LogicalType>& types() const { return types_; }

  Result<std::shared_ptr<arrow::RecordBatch>> Write(const Batch& batch) const;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<LogicalType> types_;
};

}  // namespace bowstring
