// generate_series and range as tables.
#pragma once

#include <memory>
#include <vector>

#include "functions/function.h"
#include "plan/table.h"

namespace bowstring {

// Of ([start,] stop[, step]) for integers, or (start, stop, interval) for dates and timestamps. If
// any is NULL there are no rows.
Result<std::shared_ptr<const Table>> MakeSeriesTable(std::vector<Value> arguments,
                                                     bool includes_stop,
                                                     const BindContext& context);

}  // namespace bowstring
