// Writing vectors as Arrow arrays.
#pragma once

#include <memory>

#include "common/error.h"
#include "types/arrow_type.h"
#include "vector/value.h"
#include "vector/vector.h"

namespace bowstring {

// `type` is an OutputType of the vector's logical type. The result owns or shares its
// memory, so it outlives the query.
Result<std::shared_ptr<arrow::Array>> ToArrow(const Vector& encoded, const ArrowType& type);

Result<std::shared_ptr<arrow::Scalar>> ToScalar(const Value& value, const ArrowType& type);

Result<std::shared_ptr<arrow::RecordBatch>> ToArrow(const Batch& batch,
                                                    const std::shared_ptr<arrow::Schema>& schema);

}  // namespace bowstring
