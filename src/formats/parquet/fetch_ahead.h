// Fetching a remote file's row groups before the scan comes to them.
#pragma once

#include <vector>

#include "formats/parquet/parquet_file.h"
#include "io/look_ahead.h"
#include "plan/scan_spec.h"

namespace bowstring {

struct FetchedRowGroup {
  // The rows that the filters have not ruled out.
  std::vector<RowSpan> rows;
  // The file, with the requests for the row group's chunks under way. For one thread.
  RangeFilePtr bytes;
};

using RowGroupFetcher = LookAhead<FetchedRowGroup>;

// Starts on the row groups that have some of `rows`. Of each, it fetches the chunks of `leaves`
// unless the spec's filters rule it out. The arguments must outlive the result.
std::unique_ptr<RowGroupFetcher> FetchRowGroups(const ParquetFile& file, const RangeFilePtr& bytes,
                                                const ScanSpec& spec, RowSpan rows,
                                                const std::vector<int>& leaves,
                                                const TaskContext& query);

}  // namespace bowstring
