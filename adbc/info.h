// The answer to AdbcConnectionGetInfo.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowstring::adbc {

// A row for each of the codes that is known, or without `codes` for all.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> DriverInfo(
    std::optional<std::span<const uint32_t>> codes = std::nullopt);

}  // namespace bowstring::adbc
