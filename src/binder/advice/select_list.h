// A select list as it was written, kept to mend a result whose names clash.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binder/advice/notes.h"
#include "syntax/expression.h"

namespace bowstring {

struct SelectList {
  struct Item {
    syntax::NodePtr node;
    // With any brackets round it.
    Span span;
    // Its columns are the result's [first, end).
    size_t first = 0;
    size_t end = 0;
  };

  std::shared_ptr<const std::string> source;
  // The columns of its FROM.
  SQLSchema scope;
  std::vector<Item> items;
  // For each of the result's columns: the one of `scope` that it is, or -1, and its relation, or
  // null.
  std::vector<int> columns;
  std::vector<std::shared_ptr<const RelationNote>> relations;
  // Whether anything goes by the columns' positions, so that no fix may move or drop one.
  bool is_positional = false;
  // The error for the names that clash, once its fixes have been planned.
  Status planned_failure{};
};

// For columns that the clause at `span` makes without a select list, as PIVOT does.
std::shared_ptr<const SelectList> MadeAt(Span span, std::shared_ptr<const std::string> source,
                                         size_t columns);

// The list, which may be null, for a query that goes by its positions.
std::shared_ptr<const SelectList> Positional(const std::shared_ptr<const SelectList>& list);

// `list` may be null.
Status DuplicateOutput(const std::vector<SQLField>& fields, const SelectList* list);

// The same advice under another code, for where no setting renames columns. OK if no name repeats.
Status CheckNoRepeats(const Relation& relation, ErrorCode code);

}  // namespace bowstring
