// What the executor knows of aggregate functions.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "functions/aggregate/sliding.h"
#include "functions/function.h"
#include "vector/compare.h"

namespace bowstring {

// The partial states of one aggregate for groups 0, 1, 2, ...
//
// Merging states is the one way in which partial results are combined: between threads, between
// the partitions of a spilled grouping, over window frames, and between the stages of a cluster.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // New groups have seen no rows.
  virtual void Resize(size_t groups) = 0;

  // Adds row i of the arguments, which are flat, to groups[i].
  virtual Status Update(std::span<const Vector> arguments, Selection groups) = 0;

  // The same for when all of `groups` are equal.
  virtual Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) {
    return Update(arguments, groups);
  }

  // Adds the rows that group from[i] of `other` has seen to group to[i], pair by pair in order.
  // `other` is left as it is, and may be this accumulator unless the kernel keeps rows.
  virtual Status Merge(const Accumulator& other, Selection from, Selection to) = 0;

  // The results of some groups. Several threads may ask at once.
  virtual Result<Vector> Finish(size_t first, size_t count) const = 0;

  virtual size_t bytes() const = 0;

  // States can be a column, to go to another process, unless this is nothing.
  virtual std::optional<LogicalType> state_type() const { return std::nullopt; }
  virtual Result<Vector> ExportStates(size_t first, size_t count) const;
  // Merges state i, which is flat, into groups[i].
  virtual Status ImportStates(const Vector& states, Selection groups);
};

// What `f(DISTINCT x ORDER BY k)` has beyond `f(x)`.
struct AggregateModifiers {
  bool distinct = false;
  std::vector<SortOrder> order;
  std::vector<LogicalType> key_types;

  bool operator==(const AggregateModifiers&) const = default;
};

class AggregateKernel {
 public:
  std::function<std::unique_ptr<Accumulator>()> make;
  // Whether the order of the rows shows in the result, other than in rounding and ties.
  bool is_order_sensitive = false;
  // Whether a state grows with its rows.
  bool keeps_rows = false;
  // If so, perhaps a quicker way through a window's frames, given the first argument.
  FrameKernel over_frames = nullptr;
  // The same for a call with DISTINCT.
  FrameKernel over_distinct_frames = nullptr;

  // Whether ORDER BY, or DISTINCT, changes nothing. The keys then come as arguments to pass over.
  bool ignores_order = false;
  bool ignores_duplicates = false;
  // Whether it sorts its first argument, as a quantile does. Its only ORDER BY is that, descending.
  bool is_ordered_set = false;
  // If set, gives a kernel that sees to an ORDER BY itself, so that no rows are kept for sorting.
  std::function<AggregateKernel(const AggregateModifiers&)> with_order = nullptr;

  // If not empty, the built-in aggregate that gives this one's result on a group from its results
  // on parts of the group, as sum does for count. The optimizer may then aggregate in two levels.
  std::string_view rollup;

  // Whether the rows have to be sorted for an ORDER BY.
  bool needs_sorting() const { return !ignores_order && !with_order; }
};

BoundFunction MakeAggregate(std::vector<LogicalType> arguments, LogicalType result,
                            AggregateKernel kernel);

// The same aggregate, declared to ignore the order of its rows, or their order and duplicates.
BoundFunction InAnyOrder(BoundFunction aggregate);
BoundFunction OfValueSet(BoundFunction aggregate);
// The same aggregate, with this AggregateKernel::rollup, which is a string literal.
BoundFunction WithRollup(BoundFunction aggregate, std::string_view rollup);

// Negative if a's row comes first, and zero for a tie. One pair at a time, so not for hot paths.
int CompareInOrder(SortOrder order, const Vector& a, size_t a_row, const Vector& b, size_t b_row);

// The kernel of `f(DISTINCT x ORDER BY k)`. It takes the arguments and then the keys.
AggregateKernel WithModifiers(const BoundFunction& function, const AggregateModifiers& modifiers);

// The value of a scalar subquery from any of its values and its row count; too_many_rows if
// there are several.
FunctionPtr BindOnlyRow(const LogicalType& type);

}  // namespace bowstring
