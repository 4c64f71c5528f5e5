// What a join computes, worked out once for all its partitions.
#pragma once

#include <vector>

#include "execution/join/range_index.h"
#include "execution/scan.h"

namespace bowstring {

struct JoinLayout {
  // `wanted` are the output columns that are used above.
  JoinLayout(const PlanNode& node, const RowRequest& wanted);

  // Whether some rows of a side come out by whether they have any match.
  bool tracks_left() const { return join.pads_right() || !join.outputs_right(); }
  bool tracks_right() const { return join.pads_left() || !join.outputs_left(); }

  plan::Join join;
  // For `x IN (SELECT ...)` alone, where the one key gives NULL if either side has one.
  bool is_null_aware = false;
  // Without keys, these narrow the candidates.
  std::vector<RangeIndex::Bound> bounds;

  // The columns that either input has to have.
  ColumnSet input_columns;
  std::vector<SQLField> left_output;
  std::vector<SQLField> right_output;
  SQLSchema output;

  // What is kept of the right input, and where the keys and bounds are in that.
  std::vector<Computed> build_columns;
  SQLSchema build_schema;
  std::vector<size_t> key_columns;
  std::vector<size_t> bound_columns;

  // Of the whole right input, once it has run. Only a null-aware join needs to know.
  bool right_has_rows = false;
  bool right_has_null_key = false;
};

}  // namespace bowstring
