// What a table's definition says beyond its columns' types and NOT NULL.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "syntax/expression.h"

namespace bowstring {

struct SessionState;

// An expression over one row of a table. It is kept as it was written, and bound for each
// statement, so it has the names that the table and its columns had then.
struct RowExpression {
  syntax::NodePtr node;
  std::string text;
  std::string table;
  // The columns that it uses, and its name for each.
  std::vector<int> columns;
  std::vector<std::string> names;
  // Those of the session then, so that it means the same for every row.
  std::string time_zone;
  std::shared_ptr<const SessionState> session_state;
};

// Columns are given by their positions. A constraint's name may be empty.
struct TableRules {
  struct Default {
    syntax::NodePtr node;
    std::string text;
  };

  struct Generated {
    int column;
    RowExpression value;
  };

  struct Check {
    std::string name;
    RowExpression condition;
  };

  // UNIQUE or PRIMARY KEY.
  struct Key {
    std::string name;
    std::vector<int> columns;
    bool is_primary = false;
  };

  std::map<int, Default> defaults;
  // Each comes after those that it uses.
  std::vector<Generated> generated;
  std::vector<Check> checks;
  std::vector<Key> keys;
};

}  // namespace bowstring
