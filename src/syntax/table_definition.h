// The syntax tree of a table's columns and constraints, and of ALTER TABLE.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "syntax/expression.h"

namespace bowstring::ast {

// An expression that a table keeps: a default, a CHECK, or a generated column's value.
struct StoredExpression {
  syntax::NodePtr written;
  // The same without spans, as it is bound again in statements of other texts.
  syntax::NodePtr kept;
  std::string text;
};

struct Constraint {
  enum class Kind : uint8_t { kCheck, kUnique, kPrimaryKey };

  Kind kind = Kind::kCheck;
  std::optional<Identifier> name{};
  Name columns{};
  StoredExpression check{};
  Span span{};
};

struct ColumnDefinition {
  Identifier name;
  // Null for a generated column that has the type of its value.
  ArrowType type;
  bool not_null = false;
  std::optional<StoredExpression> default_value{};
  std::optional<StoredExpression> generated{};
  std::vector<Constraint> constraints{};
};

// ALTER TABLE or ALTER VIEW.
struct Alter {
  enum class Action : uint8_t {
    kRename,
    kRenameColumn,
    kAddColumn,
    kDropColumn,
    kSetType,
    kSetDefault,  // Or, without one, DROP DEFAULT.
    kSetNotNull,  // Or DROP NOT NULL.
    kAddConstraint,
    kDropConstraint,
  };

  Name table;
  bool is_view = false;
  bool if_table_exists = false;
  Action action = Action::kRename;
  // The column's name, and as much more of it as the action gives.
  ColumnDefinition column{};
  Constraint constraint{};
  Identifier new_name{};
  syntax::NodePtr using_value{};  // Optional.
  // IF EXISTS or IF NOT EXISTS, of the column or the constraint.
  bool is_conditional = false;
  bool cascade = false;
};

}  // namespace bowstring::ast
