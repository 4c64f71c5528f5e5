// Writing vectors as Arrow arrays.
#pragma once

#include <memory>

#include "common/error.h"
#include "vector/value.h"
#include "vector/vector.h"

namespace bowstring {

// `type` is any Arrow type whose canonical form the vector holds. The result owns or shares its
// memory, so it outlives the query.
Result<std::shared_ptr<arrow::Array>> ToArrow(const Vector& vector, const TypePtr& type);

Result<std::shared_ptr<arrow::RecordBatch>> ToArrow(const Batch& batch,
                                                    const std::shared_ptr<arrow::Schema>& schema);

Result<std::shared_ptr<arrow::Scalar>> ToArrow(const Value& value);

}  // namespace bowstring
