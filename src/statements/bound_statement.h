// Statements whose names are resolved and whose types are checked, and that have had no effect yet.
//
// Each family of statements has a file with three functions for each of its members:
// - Bind makes the bound statement. It reads the catalog and files' schemas, and changes nothing.
//   Only a PIVOT reads rows here, to find its columns.
// - Execute carries it out, wholly or not at all.
// - DryRun is for check mode. In a clone of the session, it has the effects that later statements
//   can see while they are bound. It reads and writes no rows.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "statements/changes/change_plan.h"
#include "statements/session.h"
#include "syntax/statement.h"
#include "tables/file_writer.h"

namespace bowstring {

// A query, DESCRIBE or SHOW. Its rows are computed only when the caller asks for them.
struct BoundSelect {
  BoundQuery query;
};

struct BoundExplain {
  Relation query;
  ast::Explain::Subject subject;
  bool as_graphviz;
};

// Where CREATE puts a table or a view.
struct CreateTarget {
  Qualifier name;
  ast::OnConflict on_conflict;
  Span span;
};

// A table in memory. CREATE TABLE AS has `rows`.
struct BoundCreateTable {
  CreateTarget target;
  std::shared_ptr<arrow::Schema> schema;
  std::optional<Relation> rows;
  // May be null.
  std::shared_ptr<const TableRules> rules{};
};

// The same in an attached folder.
struct BoundCreateStored {
  CreateTarget target;
  delta::DatabasePtr database;
  delta::Layout layout{};
  std::shared_ptr<const TableRules> rules{};
  std::optional<ChangePlan> rows{};
  // What `rows` were made from, for tools.
  std::optional<Relation> query{};
};

// A view or an external table, neither of which stores rows.
struct BoundCreateEntry {
  CreateTarget target;
  decltype(TableEntry::content) content;
};

// INSERT, COPY FROM, UPDATE, DELETE, TRUNCATE or MERGE.
struct BoundChange {
  std::shared_ptr<WritableTable> table;
  ChangePlan change;
  // The same table if it is of an attached folder, or else null.
  delta::DeltaTablePtr stored;
};

// ALTER ... RENAME TO.
struct BoundRename {
  Name table;
  ast::ObjectKind kind;
  Identifier new_name;
};

// Any other ALTER TABLE.
struct BoundAlter {
  Qualifier name;
  std::shared_ptr<WritableTable> table;
  // The definition that it is to have.
  std::shared_ptr<arrow::Schema> schema{};
  std::shared_ptr<const TableRules> rules{};
  // For each column, its position so far, or -1 for the one that `rows` computes.
  std::vector<int> sources{};
  // Set if a column is computed, or a constraint has to be checked.
  std::optional<ChangePlan> rows{};
};

// The same in an attached folder.
struct BoundAlterStored {
  BoundAlter definition;
  delta::DeltaTablePtr table;
  std::vector<int> partition_columns{};
  // If so, the definition's rows have all columns, and take the place of the table's files.
  bool rewrites = false;
  bool checks_keys = false;
};

struct BoundAttach {
  Identifier name;
  delta::DatabasePtr database;
  bool if_not_exists;
};

// OPTIMIZE or VACUUM.
struct BoundUpkeep {
  ast::Upkeep written;
  std::vector<delta::DeltaTablePtr> tables{};
};

struct BoundCopyTo {
  Relation rows;
  FileWriter writer;
  // As they are written.
  FileOptions options;
  std::string path;
};

// SET or RESET.
struct BoundSet {
  std::string name;
  std::string value;
  Span value_span;
};

// CREATE MACRO or CREATE TYPE. An ENUM of a query has `labels`, which is one column of text.
struct BoundDefine {
  Definition definition;
  ast::OnConflict on_conflict;
  Span span;
  std::optional<Relation> labels{};
};

// SET VARIABLE, or, without a value, RESET VARIABLE.
struct BoundSetVariable {
  std::string name;
  ExprPtr value{};
};

// Such as CREATE TABLE IF NOT EXISTS of a name that is taken, or a statement whose errors have gone
// to a NameTrace.
struct BoundNoOp {};

// Some statements are their own bound form. The session resolves their names under the same lock
// as it makes the change.
using BoundStatement =
    std::variant<BoundSelect, BoundExplain, BoundDefine, ast::DropDefinition, BoundSetVariable,
                 ast::Prepare, BoundCreateTable, BoundCreateEntry, ast::CreateSchema,
                 ast::CreateCatalog, ast::Drop, BoundChange, BoundRename, BoundAlter, BoundCopyTo,
                 BoundSet, BoundCreateStored, BoundAlterStored, BoundAttach, ast::Detach,
                 BoundUpkeep, BoundNoOp>;

// What a statement is bound in. With a trace in the environment, binding goes on after an error.
struct StatementContext {
  const Session& session;
  const Environment& environment;
  CatalogResolver* resolver;
};

struct StatementResult {
  StatementResult() = default;
  StatementResult(BoundQuery query) : rows(std::move(query)) {}

  // Nothing for a statement that only has an effect.
  std::optional<BoundQuery> rows;
  // For one that inserts, updates or deletes.
  std::optional<int64_t> rows_affected;
};

class Attempt;

Result<BoundStatement> BindStatement(const ast::Statement& statement,
                                     const StatementContext& context);
Result<StatementResult> ExecuteStatement(const BoundStatement& statement, Attempt* attempt);
Status DryRunStatement(const BoundStatement& statement, const Session& clone);

}  // namespace bowstring
