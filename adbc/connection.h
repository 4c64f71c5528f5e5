// A connection shares its database's session, and describes what is in it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <arrow-adbc/adbc.h>
#include <bowstring/api.h>

#include "database.h"
#include "operation.h"

namespace bowstring::adbc {

class Connection {
 public:
  arrow::Status Init(const Database& database);
  arrow::Result<SessionContext> session() const;

  arrow::Status SetOption(std::string_view key, std::string_view value);
  arrow::Result<std::string> GetOption(std::string_view key) const;

  arrow::Status GetInfo(const uint32_t* codes, size_t count, ArrowArrayStream* out);
  arrow::Status GetObjects(int depth, const char* catalog, const char* schema, const char* table,
                           const char** table_types, const char* column, ArrowArrayStream* out);
  arrow::Status GetTableSchema(const char* catalog, const char* schema, const char* table,
                               ArrowSchema* out);
  arrow::Status GetTableTypes(ArrowArrayStream* out);

  arrow::Status Cancel() { return canceller_.Cancel(); }

 private:
  // `describe` takes a session that Cancel stops, and gives a record batch.
  template <typename Describe>
  arrow::Status Answer(ArrowArrayStream* out, const Describe& describe);

  std::optional<SessionContext> session_;
  Canceller canceller_;
};

}  // namespace bowstring::adbc
