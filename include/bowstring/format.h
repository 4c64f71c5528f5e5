#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowstring/file_options.h"

namespace bowstring {

/// \brief Each value as `CAST(x AS VARCHAR)` writes it; NULL stays null. Takes any Arrow type. A
/// timestamp with a zone is shown in that zone.
arrow::Result<std::shared_ptr<arrow::StringArray>> FormatValues(const arrow::Array& values);

/// \brief The type as SQL spells it, such as `DECIMAL(15,2)` or `VARCHAR[]`.
std::string FormatType(const arrow::DataType& type);

/// \brief A dotted name as SQL spells it, with quotes only where they are needed.
std::string FormatName(const std::vector<std::string>& parts);

/// \brief Write rows to a stream, which is left open, with COPY's options. The default is CSV.
arrow::Status WriteRows(arrow::RecordBatchReader* rows, const FileOptions& options,
                        arrow::io::OutputStream* out);

}  // namespace bowstring
