// A statement is SQL or a table to ingest into, and the rows that are bound for it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <arrow-adbc/adbc.h>
#include <bowstring/api.h>

#include "executions.h"
#include "ingest.h"
#include "operation.h"
#include "results.h"

namespace bowstring::adbc {

class Statement {
 public:
  explicit Statement(SessionContext session) : session_(std::move(session)) {}

  arrow::Status SetOption(std::string_view key, std::string_view value);
  arrow::Result<std::string> GetOption(std::string_view key) const;

  arrow::Status SetSqlQuery(const char* sql);
  arrow::Status Prepare();
  arrow::Status GetParameterSchema(ArrowSchema* out);

  arrow::Status Bind(ArrowArray* values, ArrowSchema* schema);
  arrow::Status BindStream(ArrowArrayStream* stream);

  arrow::Status ExecuteQuery(ArrowArrayStream* out, int64_t* rows_affected);
  arrow::Status ExecuteSchema(ArrowSchema* out);

  // The only method that another thread may call.
  arrow::Status Cancel() { return canceller_.Cancel(); }

 private:
  arrow::Result<SchemaPtr> PlanSchema(const SchemaPtr& bound, const arrow::StopToken& stop) const;
  arrow::Result<ReaderPtr> RunSql(const arrow::StopToken& stop, const RowCount& affected);
  arrow::Result<int64_t> RunIngest(const arrow::StopToken& stop);

  SessionContext session_;
  std::optional<std::string> sql_;
  std::optional<PreparedStatement> prepared_;
  IngestTarget target_;
  ReaderPtr bound_;
  bool binds_by_name_ = false;
  Canceller canceller_;
};

}  // namespace bowstring::adbc
