// Runs a statement once for each bound row.
#pragma once

#include <memory>

#include <bowstring/api.h>

#include "parameters.h"
#include "results.h"

namespace bowstring::adbc {

// No rows, for a statement that only has an effect.
arrow::Result<ReaderPtr> RowsOf(const DataFrame& frame);

// The results, one after another. The first execution starts at once, and each other when the
// reader gets to it. Null if no row is bound.
arrow::Result<ReaderPtr> ExecuteForEachRow(PreparedStatement statement, ParameterColumns columns,
                                           ReaderPtr bound, arrow::StopToken stop);

}  // namespace bowstring::adbc
