// The syntax tree of the statements that change a table's rows.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "syntax/query.h"

namespace bowstring::ast {

// `a = x`, or `(a, b) = ...`.
struct Assignment {
  std::vector<Name> columns;
  NodePtr value;
};

// What is done with a row: a WHEN clause of MERGE, or the like in another statement.
struct ChangeClause {
  enum class Action : uint8_t { kUpdate, kInsert, kDelete, kNothing, kError };
  enum class Match : uint8_t { kMatched, kNotMatched, kNotMatchedBySource };
  // Where the new values come from. All but the first take the source's whole row.
  enum class Values : uint8_t { kWritten, kStar, kByPosition, kByName };

  Action action = Action::kNothing;
  Match match = Match::kMatched;
  Values values = Values::kWritten;
  NodePtr condition{};  // Optional.
  std::vector<Assignment> assignments{};
  // INSERT (columns) VALUES (row). DEFAULT VALUES has neither.
  Name columns{};
  NodeList row{};
  NodePtr message{};  // Optional.
  Span span{};
};

// ON CONFLICT. OR IGNORE is DO NOTHING, and OR REPLACE an update by name.
struct ConflictClause {
  // At most one of these two names the key.
  Name columns{};
  std::optional<Identifier> constraint{};
  ChangeClause clause{};
};

// The clauses that every such statement can have.
struct CommonClauses {
  enum class Explain : uint8_t { kNothing, kPlan, kLineage };

  Explain explain = Explain::kNothing;
  bool as_graphviz = false;
  // Optional. It has only CTEs.
  QueryPtr with;
  std::optional<Identifier> alias;
  // It has no items if there is no RETURNING.
  syntax::Select returning;
};

struct Insert {
  Name table;
  std::vector<Identifier> columns;
  bool by_name = false;
  // Null for DEFAULT VALUES.
  QueryPtr query;
  std::optional<ConflictClause> on_conflict{};
  CommonClauses common{};
};

// UPDATE, DELETE or TRUNCATE. The clause's condition is the WHERE.
struct UpdateOrDelete {
  Name table;
  ChangeClause clause;
  std::vector<TableRefPtr> from;
  CommonClauses common;
};

struct Merge {
  Name table;
  TableRefPtr source;
  // One of these two.
  NodePtr on;
  Name using_columns;
  std::vector<ChangeClause> clauses;
  CommonClauses common;
};

}  // namespace bowstring::ast
