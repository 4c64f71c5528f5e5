// From the syntax of INSERT, COPY FROM, UPDATE, DELETE and MERGE to a ChangePlan.
//
// Each is planned as MERGE is. A relation has a row for each possible change: the target's rows,
// the new rows, or a join of both. The first clause whose condition holds gives that row its
// action, and each column's new value is a CASE over the clauses.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sql/planner.h"
#include "statements/bound_statement.h"
#include "statements/changes/new_row.h"

namespace bowstring {

// The entry is writable.
Result<TableEntry> FindChangeable(const Catalog& catalog, const Name& name);

// For one statement.
class ChangeBinder {
 public:
  ChangeBinder(const StatementContext& context, const ast::CommonClauses& common);

  // insert.cc
  Result<BoundStatement> Bind(const ast::Insert& insert);
  Result<BoundStatement> Bind(const ast::CopyFrom& copy);

  // merge.cc
  Result<BoundStatement> Bind(const ast::UpdateOrDelete& statement);
  Result<BoundStatement> Bind(const ast::Merge& merge);

 private:
  using Action = ast::ChangeClause::Action;
  // For each of the table's columns, its new value or null.
  using Row = std::vector<ExprPtr>;

  struct BoundClause {
    Action action;
    // Null for true.
    ExprPtr condition{};
    // For an update or an insert.
    Row values{};
    // For an error.
    ExprPtr message{};
  };

  // change_binder.cc
  // Opens the target, and calls `plan` within the statement's WITH.
  Result<BoundStatement> Run(const Name& table, const std::function<Result<ChangePlan>()>& plan);
  Status OpenTarget(const Name& table);
  // `rows` has the target's columns, unless all clauses insert.
  Result<ChangePlan> Finish(PlanPtr rows, std::vector<BoundClause> clauses, bool is_merge = false);
  Result<Relation> BindReturning(NewRow* row, const ExprPtr& action_name);
  // With a trace, notes a failure and goes on.
  Status Tolerate(const Status& status) const;

  // clauses.cc. `source` has the columns of MERGE's source.
  Result<BoundClause> BindClause(const ast::ChangeClause& clause, const Relation& scope,
                                 const std::vector<SQLField>& source = {});
  Status BindAssignment(const ast::Assignment& assignment, Binder* binder, Row* row);
  Result<std::vector<ExprPtr>> BindSubqueryRow(const syntax::Node& subquery, Binder* binder);
  Result<ExprPtr> BindValue(const syntax::NodePtr& node, int column, Binder* binder);
  Status BindInsertedRow(const ast::ChangeClause& clause, Binder* binder, Row* row);
  Status BindSourceRow(const ast::ChangeClause& clause, const std::vector<SQLField>& source,
                       Row* row);
  // An empty list stands for all columns that are not generated.
  Result<std::vector<int>> FindWritten(const Name& columns) const;
  Status CheckNotGenerated(int column, Span span) const;
  Status FillDefaults(Row* row) const;
  static bool IsDefaultKeyword(const syntax::Node& node);

  // insert.cc
  Result<ChangePlan> PlanInsert(const ast::Insert& insert);
  Result<Relation> PlanValues(const ast::Query& query, const std::vector<int>& columns);
  // `columns` has the table's column for each of `given`.
  Result<ChangePlan> PlanInsertion(const Relation& given, const std::vector<int>& columns,
                                   const std::optional<ast::ConflictClause>& on_conflict);
  Result<std::vector<size_t>> FindKeys(const ast::ConflictClause& conflict) const;
  Result<ChangePlan> PlanUpsert(const PlanPtr& rows, const Row& values,
                                const std::vector<int>& columns, const ast::ChangeClause& update,
                                const TableRules::Key& key);

  // merge.cc
  Result<ChangePlan> PlanUpdateOrDelete(const ast::UpdateOrDelete& statement);
  Result<ChangePlan> PlanMerge(const ast::Merge& merge);
  // Adds a column that is true, and so tells after an outer join whether a row has this side.
  static ExprPtr MarkSide(Relation* side);

  const Environment& environment() const { return planner_.environment(); }
  const arrow::Schema& schema() const { return *table_->schema(); }
  const TableRules& rules() const { return table_->rules(); }

  const StatementContext& context_;
  const ast::CommonClauses& common_;
  SqlPlanner planner_;
  std::shared_ptr<WritableTable> table_;
  delta::DeltaTablePtr stored_;
  // Only with a trace: the table's columns are not known.
  bool is_unknown_ = false;
  // Its plan also has the column `row_id_`.
  Relation target_;
  SQLField row_id_;
};

}  // namespace bowstring
