// Runs a statement once for each bound row.
#pragma once

#include <memory>
#include <optional>

#include <bowstring/api.h>

#include "parameters.h"
#include "results.h"

namespace bowstring::adbc {

// The sum of the rows that executions have inserted, updated or deleted. Nothing once one was of
// another kind.
using RowCount = std::shared_ptr<std::optional<int64_t>>;

// No rows, for a statement that only has an effect.
arrow::Result<ReaderPtr> RowsOf(const DataFrame& frame, const RowCount& affected);

// The results, one after another. The first execution starts at once, and each other when the
// reader gets to it. Null if no row is bound.
arrow::Result<ReaderPtr> ExecuteForEachRow(PreparedStatement statement, ParameterColumns columns,
                                           ReaderPtr bound, arrow::StopToken stop,
                                           RowCount affected);

}  // namespace bowstring::adbc
