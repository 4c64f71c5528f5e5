// Arrow streams, which can be read only once, as tables.
#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "plan/plan_node.h"
#include "tables/reader_scan.h"

namespace bowstring {

// The first scan takes the stream, and any other fails with stream_consumed. `name` may be empty.
Result<TablePtr> OpenStream(ReaderPtr reader, std::string_view name);

// The rows of the streams that one run of a query reads more than once.
class KeptStreams {
 public:
  // The plan with those streams replaced by their rows, which are read when first wanted. If the
  // run `may_start_over`, that is all of them.
  PlanPtr Apply(const PlanPtr& plan, bool may_start_over);

 private:
  std::map<TablePtr, TablePtr> kept_;
};

}  // namespace bowstring
