#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowstring {

/// \brief Each value as `CAST(x AS VARCHAR)` writes it; NULL stays null. Takes any Arrow type. A
/// timestamp with a zone is shown in that zone.
arrow::Result<std::shared_ptr<arrow::StringArray>> FormatValues(const arrow::Array& values);

/// \brief The type as SQL spells it, such as `DECIMAL(15,2)` or `VARCHAR[]`.
std::string FormatType(const arrow::DataType& type);

}  // namespace bowstring
