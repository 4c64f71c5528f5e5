// Rows between stages, as Arrow IPC streams. Columns are known by position, and have the types in
// which the engine holds them: a decimal of up to 18 digits travels as its 64 bits.
#pragma once

#include <memory>
#include <vector>

#include "plan/plan_node.h"
#include "plan/table.h"

namespace bowstring {

struct OutputPartitioning {
  // How many of the plan's columns are sent.
  size_t width = 0;
  std::vector<size_t> keys;
  size_t outputs = 1;
  // Gives the failure for more bytes than the caller takes, if it takes only so many.
  std::function<Status(size_t bytes)> check_size;
};

// Runs the plan. Each stream has the rows whose keys hash to it, in their order. Keys that are
// equal in SQL, NULLs among them, hash alike in every process.
Result<arrow::BufferVector> EncodeRows(const PlanPtr& plan, const OutputPartitioning& partitioning,
                                       const TaskContext& query);

// The rows of the streams, one after another. They are not copied.
Result<TablePtr> DecodeRows(const arrow::BufferVector& streams);

Result<std::shared_ptr<arrow::Buffer>> EncodeValue(const Value& value);
Result<Value> DecodeValue(const std::shared_ptr<arrow::Buffer>& stream, const LogicalType& type);

}  // namespace bowstring
