// Telling from a file's indexes which rows a query cannot want.
#pragma once

#include <span>
#include <vector>

#include "formats/parquet/parquet_file.h"
#include "plan/scan_spec.h"

namespace bowstring {

// The rows of a row group that its statistics, its Bloom filters and its page index do not rule
// out, in order. `reader` is this thread's. Throws if the file is corrupt. Unless it
// `reads_indexes`, it goes by the statistics alone, which are in the footer.
std::vector<RowSpan> RowsThatMaySatisfy(const ParquetFile& file, parquet::ParquetFileReader* reader,
                                        int row_group, std::span<const ColumnPath> columns,
                                        std::span<const ColumnConstraint> constraints,
                                        bool reads_indexes = true);

// The rows that are in both.
std::vector<RowSpan> Intersect(std::span<const RowSpan> a, std::span<const RowSpan> b);

}  // namespace bowstring
