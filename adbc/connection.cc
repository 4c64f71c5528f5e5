#include "connection.h"

#include <map>
#include <span>

#include <arrow/c/bridge.h>

#include "info.h"
#include "names.h"
#include "objects.h"
#include "options.h"
#include "results.h"

namespace bowstring::adbc {
namespace {

const std::map<std::string_view, std::string_view> kFixedOptions = {
    {ADBC_CONNECTION_OPTION_AUTOCOMMIT, ADBC_OPTION_VALUE_ENABLED},
    {ADBC_CONNECTION_OPTION_READ_ONLY, ADBC_OPTION_VALUE_DISABLED},
    {ADBC_CONNECTION_OPTION_ISOLATION_LEVEL, ADBC_OPTION_ISOLATION_LEVEL_DEFAULT},
    {ADBC_CONNECTION_OPTION_CURRENT_CATALOG, kDefaultCatalog},
    {ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA, kDefaultSchema},
};

}  // namespace

arrow::Status Connection::Init(const Database& database) {
  if (session_) return WrongState("the connection is initialized already");
  return database.session().Value(&session_);
}

arrow::Result<SessionContext> Connection::session() const {
  if (!session_) return WrongState("the connection is not initialized");
  return *session_;
}

arrow::Status Connection::SetOption(std::string_view key, std::string_view value) {
  const auto fixed = kFixedOptions.find(key);
  return fixed == kFixedOptions.end() ? CannotSet(UnknownOption(key))
                                      : KeepFixed(key, value, fixed->second);
}

arrow::Result<std::string> Connection::GetOption(std::string_view key) const {
  const auto fixed = kFixedOptions.find(key);
  if (fixed == kFixedOptions.end()) return UnknownOption(key).ToStatus();
  return std::string(fixed->second);
}

template <typename Describe>
arrow::Status Connection::Answer(ArrowArrayStream* out, const Describe& describe) {
  ARROW_RETURN_NOT_OK(NotNull(out, "output"));
  ARROW_ASSIGN_OR_RAISE(const SessionContext shared, session());
  const Operation operation = canceller_.Begin();
  ARROW_ASSIGN_OR_RAISE(const auto batch, describe(shared.WithStopToken(operation->token())));
  ARROW_ASSIGN_OR_RAISE(const ReaderPtr rows, arrow::RecordBatchReader::Make({batch}));
  ExportStream(rows, operation, out);
  return arrow::Status::OK();
}

arrow::Status Connection::GetInfo(const uint32_t* codes, size_t count, ArrowArrayStream* out) {
  return Answer(out, [&](const SessionContext&) {
    return codes == nullptr ? DriverInfo() : DriverInfo(std::span(codes, count));
  });
}

arrow::Status Connection::GetObjects(int depth, const char* catalog, const char* schema,
                                     const char* table, const char** table_types,
                                     const char* column, ArrowArrayStream* out) {
  return Answer(out, [&](const SessionContext& session) {
    return ListObjects(session, {depth, catalog, schema, table, table_types, column});
  });
}

arrow::Status Connection::GetTableTypes(ArrowArrayStream* out) {
  return Answer(out, [](const SessionContext&) { return TableTypes(); });
}

arrow::Status Connection::GetTableSchema(const char* catalog, const char* schema, const char* table,
                                         ArrowSchema* out) {
  ARROW_RETURN_NOT_OK(NotNull(table, "table's name"));
  ARROW_RETURN_NOT_OK(NotNull(out, "output"));
  ARROW_ASSIGN_OR_RAISE(const SessionContext shared, session());
  const Operation operation = canceller_.Begin();
  const std::string name = TableName(catalog ? catalog : "", schema ? schema : "", table);
  ARROW_ASSIGN_OR_RAISE(const SchemaPtr columns,
                        ResultSchema(shared.WithStopToken(operation->token()).Table(name)));
  return arrow::ExportSchema(*columns, out);
}

}  // namespace bowstring::adbc
