#include "statements/stored_tables.h"

#include <arrow/table.h>

#include "common/collections.h"
#include "lake/delta/stored_rules.h"
#include "runtime/cancellation.h"
#include "statements/changes/computed_rows.h"
#include "statements/changes/new_row.h"
#include "statements/column_lists.h"
#include "statements/table_definition.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// The rows in the types of `columns`. A timestamp that would be rounded fails the statement.
Result<ChangePlan> PlanStoredRows(const Relation& rows, const arrow::FieldVector& columns,
                                  const Environment& environment) {
  const BindContext& context = environment.context;
  std::vector<ExprPtr> values, cases;
  for (const SQLField& given : rows.Visible()) {
    const ExprPtr value = MakeColumn(given);
    const arrow::Field& column = *columns[values.size()];
    ASSIGN_OR_RETURN(values.emplace_back(),
                     MakeCast(value, LogicalType::Of(column.type()), context));
    if (!HoldsNanoseconds(value->type())) continue;
    ASSIGN_OR_RETURN(const ExprPtr back, MakeCast(values.back(), value->type(), context));
    cases.push_back(MakeComparison(CompareOp::kDistinct, value, back));
    const std::string start = Concat("column ", Quoted(column.name()), " has ");
    const char* end = ", but a Delta table holds only microseconds: cast it to round it";
    ASSIGN_OR_RETURN(cases.emplace_back(), MakeMessage({MakeLiteral(Value::String(start)), value,
                                                        MakeLiteral(Value::String(end))},
                                                       context));
  }
  const TableRules none;
  NewRow row(environment, none, rows.plan, SQLSchema::FromArrow(arrow::Schema(columns)).fields());
  RETURN_IF_ERROR(row.Write(values));
  if (cases.empty()) return row.Finish({});
  cases.push_back(MakeLiteral(Value::Null(LogicalType::Varchar())));
  return row.Finish(
      {.violation = BoundExpr::Make(expr::Case{}, std::move(cases), LogicalType::Varchar())});
}

Status NotLasting(const std::string& text) {
  return Error(ErrorCode::kNotSupported, "a Delta table cannot keep the expression ", text)
      .Detail("it needs a macro, a type, a variable, a setting or a function of this session")
      .ToStatus();
}

bool IsSame(const Result<ExprPtr>& first, const Result<ExprPtr>& again) {
  return first.ok() && again.ok() && ((*first)->is_volatile() || (*first)->Equals(**again));
}

Status CheckStorable(const delta::Layout& layout) {
  delta::Protocol protocol;
  delta::Metadata metadata;
  return delta::SetLayout(
      {layout.columns, std::vector(layout.columns.size(), -1), layout.partition_columns}, &protocol,
      &metadata);
}

Status WriteRows(delta::Transaction* transaction, const Result<ReaderPtr>& rows) {
  RETURN_IF_ERROR(rows);
  return transaction->Write(delta::RowsOf(rows->get()));
}

Status FillAndCommit(const BoundCreateStored& create, delta::Transaction* transaction,
                     const char* verb, Attempt* attempt) {
  const arrow::FieldVector& columns = create.layout.columns;
  RETURN_IF_ERROR(transaction->Redefine(create.layout, delta::EncodeRules(*create.rules, columns)));
  if (create.rows)
    RETURN_IF_ERROR(
        WriteRows(transaction, StreamRows(attempt, *create.rows, arrow::schema(columns))));
  return transaction->Commit(Concat(verb, create.rows ? " AS SELECT" : ""));
}

// The rows of a new key are all needed at once.
Result<ReaderPtr> AlteredRows(const BoundAlterStored& alter, Attempt* attempt) {
  const BoundAlter& bound = alter.definition;
  if (!alter.checks_keys) return StreamRows(attempt, *bound.rows, bound.schema);
  ASSIGN_OR_RETURN(const auto rows, ComputedRows::Compute(attempt, *bound.rows, *bound.schema));
  const std::vector<RowIndex> all = AllRows(rows->size());
  RETURN_IF_ERROR(rows->CheckKeys(*bound.rules, all, nullptr, nullptr, {}));
  ASSIGN_OR_RETURN(auto kept, rows->Keep(0, static_cast<int>(bound.rows->columns.size()), all));
  return std::make_shared<arrow::TableBatchReader>(std::move(kept));
}

}  // namespace

Status CheckRulesLast(const TableRules& rules, const arrow::FieldVector& columns,
                      const Environment& environment) {
  ASSIGN_OR_RETURN(const TableRules read,
                   delta::DecodeRules(delta::EncodeRules(rules, columns), columns));
  Environment own = environment;
  own.trace = nullptr;
  Environment bare = own;
  bare.context.user_functions = nullptr;
  bare.context.session_state =
      std::make_shared<const SessionState>(SessionState{environment.context.session().options});
  for (const auto& [column, value] : rules.defaults) {
    if (!IsSame(BindDefault(own, rules, column, *columns[column]),
                BindDefault(bare, read, column, *columns[column])))
      return NotLasting(value.text);
  }
  const std::vector<SQLField> fields = SQLSchema::FromArrow(arrow::Schema(columns)).fields();
  const NewRow first(own, rules, nullptr, fields), again(bare, read, nullptr, fields);
  const auto check = [&](const RowExpression& given, const RowExpression& kept, int column) {
    const arrow::Field* generated = column >= 0 ? columns[column].get() : nullptr;
    return IsSame(first.Bind(given, generated), again.Bind(kept, generated))
               ? Status::OK()
               : NotLasting(given.text);
  };
  for (size_t i = 0; i < rules.checks.size(); ++i)
    RETURN_IF_ERROR(check(rules.checks[i].condition, read.checks[i].condition, -1));
  for (size_t i = 0; i < rules.generated.size(); ++i) {
    const auto& [column, value] = rules.generated[i];
    RETURN_IF_ERROR(check(value, read.generated[i].value, column));
  }
  return Status::OK();
}

Result<BoundStatement> BindStored(const BoundCreateTable& create, delta::DatabasePtr database,
                                  const Name& partition_columns, const Environment& environment) {
  RETURN_IF_ERROR(WithSpan(database->CheckCreatable(create.target.name.table), create.target.span));
  BoundCreateStored stored{create.target, std::move(database)};
  delta::Layout& layout = stored.layout;
  for (const auto& field : create.schema->fields()) {
    // The field of a query's rows may say what its type means.
    const LogicalType given = create.rows
                                  ? create.rows->Visible()[layout.columns.size()].logical_type()
                                  : LogicalType::Of(field->type());
    ASSIGN_OR_RETURN(const LogicalType type, delta::StorableType(field->name(), given));
    layout.columns.push_back(arrow::field(field->name(), type.ToArrow(), field->nullable()));
  }
  layout.sources.assign(layout.columns.size(), -1);
  if (!partition_columns.empty()) {
    ASSIGN_OR_RETURN(layout.partition_columns, FindTargets(*create.schema, partition_columns));
  }
  RETURN_IF_ERROR(CheckStorable(layout));
  stored.rules = create.rules ? create.rules : std::make_shared<const TableRules>();
  RETURN_IF_ERROR(CheckRulesLast(*stored.rules, layout.columns, environment));
  if (create.rows) {
    ASSIGN_OR_RETURN(stored.rows, PlanStoredRows(*create.rows, layout.columns, environment));
    stored.query = create.rows;
  }
  return stored;
}

Status Execute(const BoundCreateStored& create, Attempt* attempt) {
  using enum ast::OnConflict;
  const CreateTarget& target = create.target;
  ASSIGN_OR_RETURN(const delta::DeltaTablePtr existing, create.database->Find(target.name.table));
  if (existing != nullptr && target.on_conflict == kReplace) {
    ASSIGN_OR_RETURN(const auto writer, existing->StartWriter(*CurrentQuery::Get()));
    writer->transaction().RemoveAll();
    RETURN_IF_ERROR(
        FillAndCommit(create, &writer->transaction(), "CREATE OR REPLACE TABLE", attempt));
  } else {
    const Status status = [&] {
      const std::string& name = existing != nullptr ? existing->name() : target.name.table;
      ASSIGN_OR_RETURN(const auto transaction, create.database->StartCreate(name));
      return FillAndCommit(create, transaction.get(), "CREATE TABLE", attempt);
    }();
    // Another writer may have been first.
    const ErrorCode code = Diagnostic::From(status).code;
    const bool is_taken = code == ErrorCode::kWriteConflict || code == ErrorCode::kAlreadyExists;
    if (!status.ok() && is_taken && target.on_conflict != kReplace) {
      ASSIGN_OR_RETURN(const bool is_free, attempt->session().catalog().IsFree(
                                               target.name, target.on_conflict, target.span));
      if (!is_free) return Status::OK();
    }
    RETURN_IF_ERROR(status);
  }
  attempt->session().catalog().Forget(target.name);
  return Status::OK();
}

Status DryRun(const BoundCreateStored& create, const Session& clone) {
  const auto table =
      std::make_shared<MemoryTable>(arrow::schema(create.layout.columns), create.rules);
  RETURN_IF_ERROR(clone.catalog().Add({create.target.name, table}, create.target.on_conflict,
                                      create.target.span));
  clone.catalog().HideStored(create.target.name);
  return Status::OK();
}

Status Execute(const BoundAlterStored& alter, Attempt* attempt) {
  const BoundAlter& bound = alter.definition;
  const arrow::FieldVector& columns = bound.schema->fields();
  ASSIGN_OR_RETURN(const auto writer, alter.table->StartWriter(*CurrentQuery::Get()));
  delta::Transaction& transaction = writer->transaction();
  RETURN_IF_ERROR(transaction.Redefine({columns, bound.sources, alter.partition_columns},
                                       delta::EncodeRules(*bound.rules, columns)));
  if (alter.rewrites) {
    transaction.RemoveAll();
    RETURN_IF_ERROR(WriteRows(&transaction, AlteredRows(alter, attempt)));
  } else if (bound.rows) {
    transaction.NoteRead({});
    ASSIGN_OR_RETURN(const ReaderPtr rows, AlteredRows(alter, attempt));
    for (const auto& checked : *rows) RETURN_IF_ERROR(checked);
  }
  return transaction.Commit("ALTER TABLE");
}

Status DryRun(const BoundAlterStored& alter, const Session& clone) {
  const BoundAlter& bound = alter.definition;
  RETURN_IF_ERROR(CheckStorable({bound.schema->fields(), {}, alter.partition_columns}));
  clone.catalog().HideStored(bound.name);
  return clone.catalog().Add({bound.name, std::make_shared<MemoryTable>(bound.schema, bound.rules)},
                             ast::OnConflict::kReplace);
}

}  // namespace bowstring
