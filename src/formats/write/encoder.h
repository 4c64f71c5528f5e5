// Turning record batches into the bytes of a format.
#pragma once

#include <functional>
#include <memory>

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include "formats/option_reader.h"

namespace bowstring {

// Writes all of the reader's rows, and leaves the stream open.
using Encoder = std::function<Status(arrow::RecordBatchReader*, arrow::io::OutputStream*)>;

// Each takes the options that it knows.
Encoder CsvEncoder(OptionReader* options, char delimiter);
Encoder JsonEncoder(OptionReader* options);
Encoder ParquetEncoder(OptionReader* options);
Encoder IpcEncoder(OptionReader* options, bool as_stream);

}  // namespace bowstring
