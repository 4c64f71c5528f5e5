// The SQL types of a Parquet file's columns.
#pragma once

#include <memory>

#include <parquet/arrow/reader.h>

#include "common/error.h"

namespace bowstring {

// `given` is the library's schema for the file. Some columns get a type that says more than their
// arrays' does, so an ArrowReader has to be told it.
Result<std::shared_ptr<arrow::Schema>> ImportParquetSchema(const arrow::Schema& given,
                                                           parquet::arrow::FileReader* reader);

}  // namespace bowstring
