// Bulk ingestion: bound rows into a table.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <arrow-adbc/adbc.h>
#include <bowstring/api.h>

namespace bowstring::adbc {

struct IngestTarget {
  std::string catalog;
  std::string schema;
  std::string table;
  std::string mode = ADBC_INGEST_OPTION_MODE_CREATE;
};

bool IsIngestMode(std::string_view mode);

// Stores all of the rows and gives their number, or changes nothing.
arrow::Result<int64_t> Ingest(const SessionContext& session, const IngestTarget& target,
                              const std::shared_ptr<arrow::RecordBatchReader>& rows);

}  // namespace bowstring::adbc
