// Rows and schemas on their way to the caller.
#pragma once

#include <memory>

#include <arrow-adbc/adbc.h>
#include <bowstring/api.h>

#include "operation.h"

namespace bowstring::adbc {

using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;

arrow::Result<ReaderPtr> NoRows(SchemaPtr schema = arrow::schema(arrow::FieldVector()));

// The columns as running the frame would name and type them.
arrow::Result<SchemaPtr> ResultSchema(const DataFrame& frame);

// Unlike Arrow's own export, it keeps a failure whole for ErrorFromStream.
void ExportStream(ReaderPtr rows, Operation operation, ArrowArrayStream* out);

const AdbcError* ErrorFromStream(ArrowArrayStream* stream, AdbcStatusCode* status) noexcept;

}  // namespace bowstring::adbc
