#include "statement.h"

#include <map>

#include <arrow/c/bridge.h>

#include "bound_rows.h"
#include "options.h"
#include "parameters.h"

namespace bowstring::adbc {
namespace {

// Not in adbc.h, but Python's driver manager sets it for a dict of values.
constexpr std::string_view kBindByName = "adbc.statement.bind_by_name";

const std::map<std::string_view, std::string IngestTarget::*> kIngestOptions = {
    {ADBC_INGEST_OPTION_TARGET_CATALOG, &IngestTarget::catalog},
    {ADBC_INGEST_OPTION_TARGET_DB_SCHEMA, &IngestTarget::schema},
    {ADBC_INGEST_OPTION_TARGET_TABLE, &IngestTarget::table},
    {ADBC_INGEST_OPTION_MODE, &IngestTarget::mode},
};

bool IsAlwaysOff(std::string_view key) {
  return key == ADBC_INGEST_OPTION_TEMPORARY || key == ADBC_STATEMENT_OPTION_INCREMENTAL;
}

arrow::Status Drain(arrow::RecordBatchReader* rows) {
  for (const auto& batch : *rows) ARROW_RETURN_NOT_OK(batch);
  return arrow::Status::OK();
}

arrow::Status NothingBound() {
  return WrongState("no rows are bound; each execution uses up those that were");
}

}  // namespace

arrow::Status Statement::SetOption(std::string_view key, std::string_view value) {
  if (IsAlwaysOff(key)) return KeepFixed(key, value, ADBC_OPTION_VALUE_DISABLED);
  if (key == kBindByName) {
    if (value != ADBC_OPTION_VALUE_ENABLED && value != ADBC_OPTION_VALUE_DISABLED)
      return BadValue(key, value);
    binds_by_name_ = value == ADBC_OPTION_VALUE_ENABLED;
    return arrow::Status::OK();
  }
  const auto option = kIngestOptions.find(key);
  if (option == kIngestOptions.end()) return CannotSet(UnknownOption(key));
  if (key == ADBC_INGEST_OPTION_MODE && !IsIngestMode(value)) return BadValue(key, value);
  target_.*option->second = value;
  if (!target_.table.empty()) {
    sql_.reset();
    prepared_.reset();
  }
  return arrow::Status::OK();
}

arrow::Result<std::string> Statement::GetOption(std::string_view key) const {
  if (IsAlwaysOff(key)) return std::string(ADBC_OPTION_VALUE_DISABLED);
  if (key == kBindByName)
    return std::string(binds_by_name_ ? ADBC_OPTION_VALUE_ENABLED : ADBC_OPTION_VALUE_DISABLED);
  const auto option = kIngestOptions.find(key);
  if (option == kIngestOptions.end()) return UnknownOption(key).ToStatus();
  return std::string(target_.*option->second);
}

arrow::Status Statement::SetSqlQuery(const char* sql) {
  ARROW_RETURN_NOT_OK(NotNull(sql, "SQL"));
  sql_ = sql;
  prepared_.reset();
  target_ = {};
  bound_ = nullptr;
  return arrow::Status::OK();
}

arrow::Status Statement::Prepare() {
  if (!sql_) return WrongState("the statement has no SQL");
  return prepared_ ? arrow::Status::OK() : session_.Prepare(*sql_).Value(&prepared_);
}

arrow::Status Statement::GetParameterSchema(ArrowSchema* out) {
  ARROW_RETURN_NOT_OK(NotNull(out, "output"));
  ARROW_RETURN_NOT_OK(Prepare());
  return arrow::ExportSchema(*ParameterSchema(*prepared_), out);
}

arrow::Status Statement::Bind(ArrowArray* values, ArrowSchema* schema) {
  bound_ = nullptr;
  ARROW_RETURN_NOT_OK(NotNull(values, "array"));
  ARROW_RETURN_NOT_OK(NotNull(schema, "schema"));
  const auto batch = arrow::ImportRecordBatch(values, schema);
  ARROW_RETURN_NOT_OK(BoundRows::Blame(ErrorCode::kInvalidArgument, batch.status()));
  return arrow::RecordBatchReader::Make({*batch}).Value(&bound_);
}

arrow::Status Statement::BindStream(ArrowArrayStream* stream) {
  bound_ = nullptr;
  ARROW_RETURN_NOT_OK(NotNull(stream, "stream"));
  return BoundRows::Blame(ErrorCode::kInvalidArgument,
                          arrow::ImportRecordBatchReader(stream).Value(&bound_));
}

arrow::Status Statement::ExecuteQuery(ArrowArrayStream* out, int64_t* rows_affected) {
  const Operation operation = canceller_.Begin();
  int64_t count = -1;
  ReaderPtr rows;
  if (target_.table.empty()) {
    const auto affected = std::make_shared<std::optional<int64_t>>(0);
    ARROW_ASSIGN_OR_RAISE(rows, RunSql(operation->token(), affected));
    if (!prepared_->is_query()) count = affected->value_or(-1);
  } else {
    ARROW_ASSIGN_OR_RAISE(count, RunIngest(operation->token()));
    ARROW_ASSIGN_OR_RAISE(rows, NoRows());
  }
  if (rows_affected != nullptr) *rows_affected = count;
  if (out == nullptr) return Drain(rows.get());
  ExportStream(std::move(rows), operation, out);
  return arrow::Status::OK();
}

arrow::Status Statement::ExecuteSchema(ArrowSchema* out) {
  ARROW_RETURN_NOT_OK(NotNull(out, "output"));
  ARROW_RETURN_NOT_OK(Prepare());
  if (!prepared_->is_query()) {
    return Failure(ErrorCode::kNotSupported,
                   "only the columns of a single query are known without running it");
  }
  const Operation operation = canceller_.Begin();
  ARROW_ASSIGN_OR_RAISE(const SchemaPtr schema,
                        PlanSchema(bound_ ? bound_->schema() : nullptr, operation->token()));
  return arrow::ExportSchema(*schema, out);
}

arrow::Result<SchemaPtr> Statement::PlanSchema(const SchemaPtr& bound,
                                               const arrow::StopToken& stop) const {
  ARROW_ASSIGN_OR_RAISE(
      const ParameterColumns columns,
      ParameterColumns::Match(*prepared_, bound ? bound : ParameterSchema(*prepared_),
                              bound && binds_by_name_));
  return ResultSchema(prepared_->WithStopToken(stop).Execute(columns.Nulls()));
}

arrow::Result<ReaderPtr> Statement::RunSql(const arrow::StopToken& stop, const RowCount& affected) {
  ARROW_RETURN_NOT_OK(Prepare());
  const PreparedStatement statement = prepared_->WithStopToken(stop);
  const ReaderPtr bound = std::exchange(bound_, nullptr);
  if (bound == nullptr) {
    if (!statement.parameter_names().empty()) return NothingBound();
    return RowsOf(statement.Execute(), affected);
  }
  // From an empty list of rows, a caller cannot tell what columns to bind.
  if (bound->schema()->num_fields() == 0 && !statement.parameter_names().empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, BoundRows(bound, stop).Next());
    if (batch == nullptr) return NoRows();
  }
  ARROW_ASSIGN_OR_RAISE(const ParameterColumns columns,
                        ParameterColumns::Match(statement, bound->schema(), binds_by_name_));
  ARROW_ASSIGN_OR_RAISE(ReaderPtr rows,
                        ExecuteForEachRow(statement, columns, bound, stop, affected));
  if (prepared_->is_query()) {
    if (rows != nullptr) return rows;
    ARROW_ASSIGN_OR_RAISE(const SchemaPtr schema, PlanSchema(bound->schema(), stop));
    return NoRows(schema);
  }
  if (rows == nullptr) return NoRows();
  // Effects must not wait for the caller to read.
  ARROW_ASSIGN_OR_RAISE(const arrow::RecordBatchVector batches, rows->ToRecordBatches());
  return arrow::RecordBatchReader::Make(batches, rows->schema());
}

arrow::Result<int64_t> Statement::RunIngest(const arrow::StopToken& stop) {
  if (bound_ == nullptr) return NothingBound();
  return Ingest(session_.WithStopToken(stop), target_,
                std::make_shared<BoundRows>(std::exchange(bound_, nullptr), stop));
}

}  // namespace bowstring::adbc
