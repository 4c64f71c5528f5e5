// ORDER BY, with or without a limit.
#pragma once

#include <memory>
#include <optional>

#include "execution/operator_memory.h"
#include "execution/physical_operator.h"
#include "execution/pipeline.h"
#include "execution/sort/ordering.h"
#include "execution/sort/top_n_threshold.h"

namespace bowstring {

// All of an input, sorted. Rows with equal keys keep the input's order.
struct SortedInput {
  MemoryPtr memory;
  // If they fit: the flat rows, and their order.
  Batch rows;
  std::vector<RowIndex> order;
  // If not: they come from disk.
  std::optional<Pipeline> merged;
};

// Runs `input` to its end. With a `limit` it needs a `threshold`, and tightens it as it sees rows.
Result<SortedInput> SortInput(Pipeline input, Ordering ordering, MemoryPtr memory,
                              size_t limit = SIZE_MAX, TopNThreshold* threshold = nullptr);

// `output` are the first of the input's columns.
Pipeline ReadSorted(SortedInput sorted, const std::vector<SQLField>& output);

// A sort, or with a limit a top-N. `output` are the columns that are used above.
class PhysicalSort : public PhysicalOperator {
 public:
  PhysicalSort(const PlanPtr& node, PhysicalPtr input, std::vector<SQLField> output);

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override;

  PhysicalPtr input_;
  std::vector<SQLField> output_;
  // What is sorted: the output, and then the keys that are not among it.
  std::vector<Computed> columns_;
  Ordering ordering_;
};

}  // namespace bowstring
