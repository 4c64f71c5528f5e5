// Every kind of join: the right input is held in memory, and the left streams past it.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "execution/join/join_table.h"
#include "execution/join/range_index.h"
#include "execution/scan.h"

namespace bowstring {

class HashJoin : public std::enable_shared_from_this<HashJoin> {
 public:
  // `wanted` are the output columns that are used above.
  HashJoin(const PlanPtr& node, const RowRequest& wanted, const QueryContext& query);

  // The columns that either input has to have.
  const ColumnSet& input_columns() const { return input_columns_; }

  Status Build(Pipeline right);

  // These three come after Build.
  bool has_no_output() const;
  // Tests that drop left rows which can have no effect.
  std::vector<RuntimeTest> ProbeTests() const;
  Pipeline Probe(Pipeline left);

 private:
  class Prober;

  bool drops_unmatched_left() const;
  bool tracks_right() const { return join_.pads_left() || !join_.outputs_left(); }
  Vector BuildColumn(size_t column, Selection rows) const;
  Pipeline RemainingRight(const SQLSchema& output);

  PlanPtr node_;
  plan::Join join_;
  const QueryContext& query_;
  OperatorMemory memory_;
  ColumnSet input_columns_;
  std::vector<SQLField> left_output_;
  std::vector<SQLField> right_output_;
  // For `x IN (SELECT ...)` alone, where the one key gives NULL if either side has one.
  bool is_null_aware_ = false;

  // The right input's columns, then its keys.
  SQLSchema build_schema_;
  Batch build_;
  bool build_has_null_key_ = false;
  JoinTable table_;
  // Without keys, these narrow the candidates in place of the table.
  std::vector<RangeIndex::Bound> bounds_;
  std::optional<RangeIndex> ranges_;
  std::vector<std::atomic<uint8_t>> right_matched_;
};

}  // namespace bowstring
