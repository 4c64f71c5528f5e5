// Two types are stored otherwise than Arrow's writer would. It is given arrays of a stand-in type,
// and a Parquet schema of ours that says what they are.
//  - Parquet's INTERVAL is 12 bytes: months, days and milliseconds, each unsigned. Arrow's writer
//    does not know it.
//  - A decimal of more than 38 digits takes 32 bytes. Arrow's writer would use the fewest that hold
//    it, and DuckDB misreads some of those sizes.
#pragma once

#include <memory>

#include <arrow/type_fwd.h>
#include <parquet/schema.h>

#include "common/error.h"

namespace bowstring {

// With the stand-in types, at any depth.
std::shared_ptr<arrow::Schema> WithStandIns(const arrow::Schema& schema);

// `packed` is that of the batch's schema. Fails for an interval that the 12 bytes cannot hold.
Result<std::shared_ptr<arrow::RecordBatch>> ToStandIns(
    const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& packed);

// The Arrow schema to keep in the footer, by which Arrow's reader restores types.
std::shared_ptr<arrow::Schema> SchemaToRecord(const arrow::Schema& schema);

// `stored` is Parquet's schema for the packed form of `original`.
std::shared_ptr<parquet::schema::GroupNode> WithTrueTypes(const parquet::SchemaDescriptor& stored,
                                                          const arrow::Schema& original);

}  // namespace bowstring
