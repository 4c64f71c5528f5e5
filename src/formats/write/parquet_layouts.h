// Parquet's INTERVAL is 12 bytes: months, days and milliseconds, each unsigned. Arrow's writer does
// not know it, so it is given such bytes, and a schema of ours that says what they are.
#pragma once

#include <memory>

#include <arrow/type_fwd.h>
#include <parquet/schema.h>

#include "common/error.h"

namespace bowstring {

// With 12 bytes in place of each interval, at any depth.
std::shared_ptr<arrow::Schema> WithPackedIntervals(const arrow::Schema& schema);

// `packed` is that of the batch's schema. Fails for an interval that the 12 bytes cannot hold.
Result<std::shared_ptr<arrow::RecordBatch>> PackIntervals(
    const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& packed);

// `stored` is Parquet's schema for the packed form of `original`.
std::shared_ptr<parquet::schema::GroupNode> WithIntervalsMarked(
    const parquet::SchemaDescriptor& stored, const arrow::Schema& original);

}  // namespace bowstring
