// The syntax tree of statements.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "syntax/change.h"
#include "syntax/definition.h"
#include "syntax/query.h"
#include "syntax/table_definition.h"

namespace bowstring::ast {

struct QueryStatement {
  QueryPtr query;
};

// What CREATE does when the name is taken.
enum class OnConflict : uint8_t { kFail, kReplace, kIgnore };

// Either `columns`, or `query` with any `column_aliases`. The API may give both, for NOT NULL.
struct CreateTable {
  Name name;
  OnConflict on_conflict = OnConflict::kFail;
  bool temporary = false;
  std::vector<ColumnDefinition> columns;
  std::vector<Identifier> column_aliases;
  QueryPtr query;
  // Those that are not part of a column's definition.
  std::vector<Constraint> constraints{};
  Name partition_columns{};
};

// An option of COPY or CREATE EXTERNAL TABLE. Its value is an expression, or else bare words.
struct Option {
  Identifier name;
  std::vector<std::string> words;
  syntax::NodePtr value;
};

struct CreateExternalTable {
  Name name;
  OnConflict on_conflict = OnConflict::kFail;
  std::vector<ColumnDefinition> columns;
  std::string location;
  std::vector<Option> options;
};

struct CopyTo {
  QueryPtr query;
  std::string path;
  std::vector<Option> options;
};

struct CopyFrom {
  Name table;
  std::vector<Identifier> columns;
  std::string path;
  std::vector<Option> options;
};

struct CreateView {
  Name name;
  OnConflict on_conflict = OnConflict::kFail;
  bool temporary = false;
  std::vector<Identifier> column_aliases;
  QueryPtr query;
};

struct CreateSchema {
  Name name;
  bool if_not_exists = false;
};

// CREATE CATALOG, or CREATE DATABASE.
struct CreateCatalog {
  Identifier name;
  bool if_not_exists = false;
};

struct Attach {
  std::string path{};
  std::optional<Identifier> name{};
  bool if_not_exists = false;
  std::vector<Option> options{};
};

struct Detach {
  Identifier name;
  bool if_exists = false;
};

struct Upkeep {
  enum class Kind : uint8_t { kOptimize, kVacuum };

  Kind kind = Kind::kOptimize;
  // Empty for all tables of the attached folders.
  Name table{};
  std::optional<int64_t> retained_hours{};
  bool is_dry_run = false;
};

enum class ObjectKind : uint8_t { kTable, kView, kSchema, kCatalog };

struct Drop {
  ObjectKind kind = ObjectKind::kTable;
  std::vector<Name> names;
  bool if_exists = false;
  bool cascade = false;
};

struct ShowTables {
  Name schema;  // Empty for the default schema.
};

// SHOW name, or, without a name, SHOW ALL.
struct ShowSetting {
  std::optional<Identifier> name;
};

// SET name = value, or, without a value, RESET name.
struct Set {
  Identifier name;
  std::optional<std::string> value;
  Span value_span;
};

struct Explain {
  enum class Subject : uint8_t { kPlan, kRun, kLineage };
  Subject subject = Subject::kPlan;
  bool as_graphviz = false;
  QueryPtr query;
};

struct Statement {
  std::variant<QueryStatement, CreateMacro, CreateType, DropDefinition, SetVariable, Prepare,
               ExecutePrepared, ShowFunctions, CreateTable, CreateView, CreateSchema, CreateCatalog,
               Insert, Drop, ShowTables, ShowSetting, Set, Explain, CreateExternalTable, CopyTo,
               CopyFrom, UpdateOrDelete, Merge, Alter, Attach, Detach, Upkeep>
      node;
  // Each use of a parameter, named as in Parameter.
  std::vector<Identifier> parameters;
  Span span;
};

}  // namespace bowstring::ast
