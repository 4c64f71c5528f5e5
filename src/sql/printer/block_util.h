// What may be merged into a block, and what calls for a new one around it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/printer/block.h"

namespace bowstring::printer {

// SELECT * FROM the source. The items have the source's ids.
QueryBlock SelectAll(Source source);

// Whether it is no more than that, though perhaps under other labels.
bool IsOneWholeSource(const QueryBlock& block);

// What each of the block's columns is computed as.
class Definitions {
 public:
  explicit Definitions(const QueryBlock& block);

  // Whether the expression means the same, and stays short, with the definitions in place of the
  // columns. Not if one of them is used inside a window function and holds another.
  bool FitInto(const ExprPtr& expression) const;
  // The same, for a column that a subquery uses.
  bool FitIntoSubquery(ColumnId id) const;
  // Null unless the expression is just one of the block's columns.
  ExprPtr Of(const ExprPtr& expression) const;

  ExprPtr Into(const ExprPtr& expression) const { return SubstituteColumns(expression, all_); }
  const ColumnSubstitutes& all() const { return all_; }

 private:
  ColumnSubstitutes all_;
};

// A call that only the printer knows: "grouping" or "unnest".
ExprPtr MakeForm(const std::string& name, std::vector<ExprPtr> arguments, LogicalType type);

// The builder makes GROUPING a CASE over the number of the row's set. This makes it a call again.
ExprPtr RestoreGrouping(const ExprPtr& expression, const plan::Aggregate& aggregate);

}  // namespace bowstring::printer
