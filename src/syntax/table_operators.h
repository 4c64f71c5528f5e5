// PIVOT, UNPIVOT and SAMPLE as they were written, without the table that they are applied to.
#pragma once

#include <memory>
#include <vector>

#include "syntax/expression.h"

namespace bowstring::syntax {

// One item of ON or FOR. With none of the last three, its values are those in the data.
struct PivotColumn {
  // Several for `(a, b) IN (...)`.
  NodeList keys;
  // IN (...): constants, or rows of one for each key. Each may be under an Alias.
  NodeList values;
  // IN (SELECT ...)
  std::shared_ptr<const Query> query;
  // IN an_enum: an expression of that type.
  NodePtr enumeration;
};

struct Pivot {
  std::vector<PivotColumn> on;
  // Each may be under an Alias. With none, the rows are counted.
  NodeList aggregates;
  // For SQL: one for each aggregate, with any brackets round it.
  std::vector<Span> aggregate_spans;
  // With none, the rows are grouped by the columns that nothing else here uses.
  NodeList group_by;
};

struct Unpivot {
  // Stars, expressions, or rows of one for each of `values`. Each may be under an Alias.
  NodeList columns;
  Identifier name{"name"};
  Name values{{"value"}};
  bool includes_nulls = false;
};

struct Sample {
  enum class Size : uint8_t {
    kRows,
    kPercent,
    kChance,  // Each row is taken or left on its own, with a chance in percent.
  };

  Size unit = Size::kRows;
  NodePtr size;
  NodePtr seed;  // Optional.
};

}  // namespace bowstring::syntax
