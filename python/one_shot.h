// Tells which queries would use up a stream, for a notebook's preview to leave them alone. A plan
// does not say what it scans, but it does share its fields with the source. This needs the GIL.
#pragma once

#include <arrow/type_fwd.h>
#include <bowstring/logical_plan.h>

namespace bowstring::python {

void MarkOneShot(const arrow::Schema& schema);

bool ReadsOneShot(const LogicalPlan& plan);

}  // namespace bowstring::python
