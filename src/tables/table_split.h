// A range of a table's rows, for one of several processes that read the table together.
#pragma once

#include <cstdint>

#include "plan/table.h"

namespace bowstring {

// From begin / whole to end / whole of the way through.
struct TableSplit {
  uint64_t begin = 0;
  uint64_t end = 1;
  uint64_t whole = 1;

  // Where a fraction of `whole` falls among `size` things.
  uint64_t Of(uint64_t size, uint64_t fraction) const {
    return static_cast<uint64_t>(UInt128{size} * fraction / whole);
  }
};

// Adjacent splits have every row once, in order. A table that cannot scan a range of rows, such as
// a CSV file, belongs wholly to the split that has its middle.
TablePtr SplitOf(TablePtr table, TableSplit split);

}  // namespace bowstring
