// The answers to AdbcConnectionGetObjects and AdbcConnectionGetTableTypes.
#pragma once

#include <memory>

#include <bowstring/api.h>

namespace bowstring::adbc {

// The names are patterns, and the types end with a null. A null pointer lets everything through.
struct ObjectFilter {
  int depth;
  const char* catalog;
  const char* schema;
  const char* table;
  const char* const* table_types;
  const char* column;
};

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ListObjects(SessionContext session,
                                                               const ObjectFilter& filter);

arrow::Result<std::shared_ptr<arrow::RecordBatch>> TableTypes();

}  // namespace bowstring::adbc
