// All that a query asks of one scan of a table.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "vector/value.h"

namespace bowstring {

// Which parts of a struct, a list or a map a query uses. Its shape is always used: whether it is
// NULL, and how many elements it has. A list or a map has one part, which is its elements.
struct UsedParts {
  bool is_whole = true;
  // Unless it is used whole, the parts that are used at all, ordered by position.
  std::vector<UsedParts> parts{};
  // Of a part, its position among the fields of the type around it.
  int position = 0;

  static UsedParts Shape() { return {.is_whole = false}; }
  static UsedParts Only(int position, UsedParts part);

  // What is used of one part, or null if nothing is.
  const UsedParts* Find(int part) const;
  void Add(const UsedParts& other);

  bool operator==(const UsedParts& other) const;
};

// A column of a table, or a field at any depth within its structs, such as `buyer.city`. A field is
// NULL wherever a struct around it is.
struct ColumnPath {
  // A position in the table's schema.
  int column = 0;
  // A position in each struct on the way, outermost first. Empty for the whole column.
  std::vector<int> fields{};
  // A hint about what the path leads to. A table may give NULL for the parts that are not used.
  UsedParts used{};

  bool operator==(const ColumnPath&) const = default;

  // What the path leads to, given all of its column.
  LogicalType TypeIn(const LogicalType& whole) const;
  Vector Extract(Vector whole) const;
  Value Extract(const Value& whole) const;
};

std::vector<ColumnPath> WholeColumns(std::span<const int> columns);

// Something true of every row that the query wants. A scan may use it to skip rows, or ignore it:
// the caller tests the rows that it gets. Values are not NULL and have the column's canonical type.
struct ColumnConstraint {
  // A position in the scan's columns.
  size_t column = 0;
  // Inclusive, in SQL's order, where NaN is greatest.
  std::optional<Value> min;
  std::optional<Value> max;
  // If not empty, the value is one of these.
  std::vector<Value> one_of;
  // Whether NULL rows are wanted as well.
  bool keeps_nulls = false;

  bool Admits(const Value& value) const;
  // Whether some value from `least` to `most` may satisfy it. Either bound may be unknown. A string
  // that starts with `most` counts as within, as writers cut long bounds short.
  bool Overlaps(const std::optional<Value>& least, const std::optional<Value>& most) const;
};

// A constraint that is learnt while the query runs, from a join's build side or from a top-N.
struct RuntimeConstraint {
  // A position in the scan's columns.
  size_t column = 0;
  // What is known so far, if anything. It only ever narrows. Called from many threads.
  std::function<std::optional<ColumnConstraint>()> current;
};

// Rows [begin, end) of a table or of a row group.
struct RowSpan {
  size_t begin = 0;
  size_t end = 0;

  bool operator==(const RowSpan&) const = default;
  // The part of this span among the `count` rows from `first`, counted from `first`.
  RowSpan Within(size_t first, size_t count) const;
};

inline constexpr RowSpan kAllRows{0, SIZE_MAX};

struct ScanSpec {
  // The scan has a column for each. There may be none.
  std::vector<ColumnPath> columns;

  // These three are hints, which a table may ignore.
  std::vector<ColumnConstraint> filters{};
  std::vector<RuntimeConstraint> runtime_filters{};
  // The query wants only so many of the first rows, unfiltered.
  std::optional<int64_t> limit{};

  // These two need a table that has a Table::CountRows.
  //
  // Adds a last column, of BIGINT, with each row's position in the table, from 0.
  bool row_ids = false;
  // Only the rows at these positions are scanned.
  RowSpan rows = kAllRows;

  // The position in the table's schema of each column.
  std::vector<int> ColumnIndices() const;

  // The filters, and the runtime filters as they are now. A scan asks anew for each morsel.
  std::vector<ColumnConstraint> CurrentFilters() const;

  // Takes the hints of the scan that this one reads for. `positions` has the place here of each
  // column of `outer`, or nothing if its filters do not apply to any.
  void InheritHints(const ScanSpec& outer, std::span<const std::optional<size_t>> positions);
};

}  // namespace bowstring
