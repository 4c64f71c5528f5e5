// generate_series and range as tables.
#pragma once

#include <memory>
#include <string>

#include "logical/table_provider.h"

namespace bowstring {

struct Series {
  std::string column_name;
  // Both BIGINT with a BIGINT step, or both dates or timestamps of one type with an INTERVAL step.
  // The column has their type. If any of the three is NULL there are no rows.
  Value start;
  Value stop;
  Value step;
  // True for generate_series, false for range.
  bool includes_stop = true;
};

// Fails if the step is zero, or is an interval whose parts differ in sign.
Result<std::shared_ptr<const TableProvider>> MakeSeriesTable(Series series);

}  // namespace bowstring
