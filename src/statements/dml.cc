#include "statements/dml.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <arrow/table.h>

#include "catalog/sources.h"
#include "common/collections.h"
#include "plan/plan_util.h"
#include "runtime/cancellation.h"
#include "statements/changes/change_binder.h"
#include "statements/changes/computed_rows.h"
#include "statements/lineage.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// The computed rows by what they do. The first two lists are ascending.
struct RowsByAction {
  // Those that are inserted or updated.
  std::vector<RowIndex> stored;
  std::vector<RowIndex> inserted;
  // In the order of their row ids.
  std::vector<RowIndex> updated;
  // The ids of the rows that are updated or deleted, ascending.
  std::vector<int64_t> leaving;
};

Status MatchedTwice() {
  return Error(ErrorCode::kTooManyRows, "several rows of the source match one row of the target")
      .Detail("the statement would change that row more than once")
      .Hint("keep one source row for each target row, as with GROUP BY or DISTINCT ON")
      .ToStatus();
}

// Also fills in the row ids of `changes`.
Result<RowsByAction> SortByAction(const ChangePlan& change, ComputedRows* computed,
                                  TableChanges* changes) {
  RowsByAction rows;
  const std::vector<RowIndex> all = AllRows(computed->size());
  if (change.row_id < 0) return RowsByAction{all, all};
  ASSIGN_OR_RETURN(const Vector ids, computed->Read(change.row_id, all));
  ASSIGN_OR_RETURN(const Vector is_deleted, computed->Read(change.is_deleted, all));
  const auto id_of = [values = ids.values<int64_t>()](RowIndex row) { return values[row]; };
  for (const RowIndex row : all) {
    if (is_deleted.values<uint8_t>()[row] != 0) {
      changes->deleted.push_back(id_of(row));
      continue;
    }
    rows.stored.push_back(row);
    (ids.IsNull(row) ? rows.inserted : rows.updated).push_back(row);
  }
  // They are in order already, unless there is a join.
  std::vector<int64_t>& deleted = changes->deleted;
  if (!std::ranges::is_sorted(deleted)) std::ranges::sort(deleted);
  if (!std::ranges::is_sorted(rows.updated, {}, id_of)) std::ranges::sort(rows.updated, {}, id_of);
  CheckCancelled();
  if (change.allows_repeats) deleted.erase(std::ranges::unique(deleted).begin(), deleted.end());
  changes->updated = Map(rows.updated, id_of);
  std::ranges::merge(deleted, changes->updated, std::back_inserter(rows.leaving));
  if (std::ranges::adjacent_find(rows.leaving) != rows.leaving.end()) return MatchedTwice();
  return rows;
}

// The result of RETURNING, as a query over rows in memory.
Result<BoundQuery> ReturnedRows(const Session& session, const ChangePlan& change,
                                const ComputedRows& computed, Selection rows) {
  const Relation returned = change.Returned();
  ASSIGN_OR_RETURN(const auto schema, session.OutputOf(returned));
  ASSIGN_OR_RETURN(const auto values,
                   computed.Keep(change.first_returned, schema->num_fields(), rows));
  const auto table = std::make_shared<MemoryTable>(schema);
  RETURN_IF_ERROR(table->Append(*values));
  return BoundQuery{
      ScanOf(table, {.cached_from = TraceSources(session, returned.plan, returned.Visible())})};
}

bool Scans(const PlanPtr& plan, const Table& table) {
  bool is_found = false;
  VisitEverything(plan, [&](const PlanNode& node) {
    const auto* scan = node.As<plan::Scan>();
    is_found |= scan != nullptr && scan->table.get() == &table;
  });
  return is_found;
}

StatementResult Affected(std::optional<size_t> rows) {
  StatementResult result;
  if (rows) result.rows_affected = static_cast<int64_t>(*rows);
  return result;
}

// An INSERT whose rows need not be in memory together.
Result<StatementResult> StreamInto(delta::DeltaTable* table, const ChangePlan& change,
                                   bool depends_on_rows, Attempt* attempt) {
  std::unique_ptr<delta::DeltaTable::Writer> writer;
  if (depends_on_rows) {
    ASSIGN_OR_RETURN(writer, table->StartWriter(*CurrentQuery::Get()));
  }
  size_t count = 0;
  ASSIGN_OR_RETURN(const ReaderPtr rows, StreamRows(attempt, change, table->schema(), &count));
  if (writer == nullptr) {
    RETURN_IF_ERROR(table->Append(delta::RowsOf(rows.get())));
  } else {
    RETURN_IF_ERROR(writer->transaction().Write(delta::RowsOf(rows.get())));
    RETURN_IF_ERROR(writer->transaction().Commit("WRITE"));
  }
  return Affected(count);
}

// Checks the keys, and commits.
Result<StatementResult> Apply(const BoundChange& statement, const Session& session,
                              ComputedRows* computed, TableWriter* writer) {
  const std::shared_ptr<WritableTable>& table = statement.table;
  const ChangePlan& change = statement.change;
  TableChanges changes;
  ASSIGN_OR_RETURN(RowsByAction rows, SortByAction(change, computed, &changes));
  ASSIGN_OR_RETURN(std::vector<RowIndex> accepted,
                   computed->CheckKeys(table->rules(), std::move(rows.stored), table.get(), writer,
                                       rows.leaving));
  if (change.row_id < 0) rows.inserted = std::move(accepted);
  changes.updated_columns = change.updated;
  ASSIGN_OR_RETURN(changes.values, TryMap(change.updated, [&](int column) {
                     return computed->Read(computed->PositionOf(column), rows.updated);
                   }));
  if (!rows.inserted.empty()) {
    ASSIGN_OR_RETURN(changes.inserted,
                     computed->Keep(0, table->schema()->num_fields(), rows.inserted));
  }
  StatementResult result = Affected(rows.inserted.size() + rows.leaving.size());
  if (change.has_returning()) {
    ASSIGN_OR_RETURN(result.rows,
                     ReturnedRows(session, change, *computed,
                                  change.row_id < 0 ? rows.inserted : AllRows(computed->size())));
  }
  RETURN_IF_ERROR(writer->Commit(changes));
  return result;
}

}  // namespace

Result<BoundStatement> Bind(const ast::Insert& insert, const StatementContext& context) {
  return ChangeBinder(context, insert.common).Bind(insert);
}

Result<BoundStatement> Bind(const ast::CopyFrom& copy, const StatementContext& context) {
  const ast::CommonClauses none;
  return ChangeBinder(context, none).Bind(copy);
}

Result<BoundStatement> Bind(const ast::UpdateOrDelete& statement, const StatementContext& context) {
  return ChangeBinder(context, statement.common).Bind(statement);
}

Result<BoundStatement> Bind(const ast::Merge& merge, const StatementContext& context) {
  return ChangeBinder(context, merge.common).Bind(merge);
}

Result<StatementResult> Execute(const BoundChange& statement, Attempt* attempt) {
  const auto& [table, change, stored] = statement;
  const TaskContext& task = *CurrentQuery::Get();
  RETURN_IF_ERROR(DryRun(statement, attempt->session()));
  const bool depends_on_rows = change.row_id >= 0 || (stored && Scans(change.rows.plan, *table));
  if (stored && change.row_id < 0 && table->rules().keys.empty() && !change.has_returning())
    return StreamInto(stored.get(), change, depends_on_rows, attempt);
  // Rows that do not depend on the table's are computed before the turn.
  std::unique_ptr<TableWriter> writer;
  if (depends_on_rows) {
    ASSIGN_OR_RETURN(writer, table->StartWrite(task));
  }
  if (change.deletes_all) {
    const std::optional<size_t> count = table->CountRows();
    RETURN_IF_ERROR(writer->Commit({.deletes_all = true}));
    return Affected(count);
  }
  ASSIGN_OR_RETURN(const auto computed, ComputedRows::Compute(attempt, change, *table->schema()));
  if (depends_on_rows) return Apply(statement, attempt->session(), computed.get(), writer.get());
  // If another process has added keys meanwhile, the same rows are checked against those too.
  for (;; writer = nullptr) {
    ASSIGN_OR_RETURN(writer, table->StartWrite(task));
    auto result = Apply(statement, attempt->session(), computed.get(), writer.get());
    if (result.ok() || !stored ||
        Diagnostic::From(result.status()).code != ErrorCode::kWriteConflict)
      return result;
    RETURN_IF_ERROR(task.CheckRunning());
  }
}

// Names that clash in RETURNING must fail the statement before it has an effect.
Status DryRun(const BoundChange& statement, const Session& clone) {
  if (!statement.change.has_returning()) return Status::OK();
  return clone.OutputOf(statement.change.Returned()).status();
}

}  // namespace bowstring
