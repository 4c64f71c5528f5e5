// Writing vectors as Arrow arrays.
#pragma once

#include <memory>

#include "common/error.h"
#include "vector/value.h"
#include "vector/vector.h"

namespace bowstring {

// The type in which a column of the declared type leaves the engine: the same, unless it is or
// holds a layout that computed rows may not fit, such as a dictionary with narrow indices.
TypePtr OutputType(const TypePtr& declared);

// `type` is an OutputType whose canonical form the vector holds. The result owns or shares its
// memory, so it outlives the query.
Result<std::shared_ptr<arrow::Array>> ToArrow(const Vector& encoded, const TypePtr& type);

Result<std::shared_ptr<arrow::Scalar>> ToScalar(const Value& value, const TypePtr& type);

Result<std::shared_ptr<arrow::RecordBatch>> ToArrow(const Batch& batch,
                                                    const std::shared_ptr<arrow::Schema>& schema);

}  // namespace bowstring
