// pyarrow's objects in and out. They cross by the PyCapsule protocol, so nothing is copied and the
// module does not depend on how pyarrow was built. All of this needs the GIL.
#pragma once

#include <memory>

#include <arrow/type_fwd.h>

#include "interpreter.h"

namespace bowstring::python {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;
using ScalarPtr = std::shared_ptr<arrow::Scalar>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;
using TablePtr = std::shared_ptr<arrow::Table>;
using TypePtr = std::shared_ptr<arrow::DataType>;

std::shared_ptr<arrow::Field> ImportField(nb::handle field);
// A pyarrow type, or the name of a SQL type. No pyarrow type says all of an ENUM or a HUGEINT.
TypePtr ImportType(nb::handle type);
SchemaPtr ImportSchema(nb::handle schema);
ArrayPtr ImportArray(nb::handle array);
// From an array of one value.
ScalarPtr ImportScalar(nb::handle array);
BatchPtr ImportBatch(nb::handle batch);
TablePtr ImportTable(nb::handle table);

nb::object Export(const arrow::Schema& schema);
nb::object Export(const arrow::Array& array);
// None for null.
nb::object Export(const ScalarPtr& scalar);
nb::object Export(const arrow::RecordBatch& batch);
nb::object Export(const TablePtr& table);

// What `__arrow_c_stream__` returns.
nb::capsule StreamCapsule(ReaderPtr reader);

}  // namespace bowstring::python
