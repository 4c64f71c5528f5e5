// Writing rows as new data files of a Delta table.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lake/delta/log.h"
#include "vector/vector.h"

namespace bowstring::delta {

// A file is ended once it has about this size.
inline constexpr int64_t kTargetFileBytes = 128 << 20;

// Gives all of a table's columns for some more rows, or nothing at the end.
using RowSource = std::function<Result<std::optional<Batch>>()>;

// The reader's columns are of the table's types. It must outlive the result.
RowSource RowsOf(arrow::RecordBatchReader* reader);

// Fails for a NULL that the schema forbids. Each file is added to `written` before it is made, so
// that the caller can remove them all after a failure.
Status WriteDataFiles(const Location& table, const Definition& definition, const RowSource& rows,
                      std::vector<FileAction>* written);

// Whether it is the name of a data file or an unfinished file that we have made.
bool IsOurFileName(const std::string& name);

}  // namespace bowstring::delta
