#include "execution/executor.h"

#include <arrow/table.h>
#include <fmt/format.h>

#include "common/collections.h"
#include "execution/physical_planner.h"
#include "execution/result_batches.h"
#include "plan/plan_printer.h"
#include "runtime/cancellation.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

class Discarder : public Sink, public Sink::BlockingWorker {
 public:
  Sink::Worker* AddWorker() override { return this; }
  Status Append(Batch, size_t) override { return Status::OK(); }
};

std::string Describe(const NodeProfile& profile) {
  std::string text = fmt::format("  ({} rows, {:.2f} ms", profile.rows.load(),
                                 static_cast<double>(profile.nanoseconds) / 1e6);
  if (profile.peak_bytes > 0) text += fmt::format(", {} KiB", (profile.peak_bytes + 1023) / 1024);
  if (profile.spilled_bytes > 0)
    text += fmt::format(", spilled {} KiB", (profile.spilled_bytes + 1023) / 1024);
  return text + (profile.note.empty() ? ")" : ", " + profile.note + ")");
}

}  // namespace

Result<std::shared_ptr<arrow::Table>> CollectPlan(const PlanPtr& plan,
                                                  const std::shared_ptr<arrow::Schema>& schema,
                                                  const TaskContext& query) {
  const CurrentQuery current(&query);
  const PhysicalPtr root = PlanPhysical(plan);
  ExecutionContext context{query};
  ASSIGN_OR_RETURN(Pipeline pipeline, root->OpenAll(&context));
  SplitForArrow(&pipeline);
  MemoryReservation memory(query.budget(), "result", "stream the rows or write them to a file");
  const ArrowWriter writer(schema);
  OrderedCollector<std::shared_ptr<arrow::RecordBatch>> collector(
      [&](const Batch& batch) -> Result<std::shared_ptr<arrow::RecordBatch>> {
        ASSIGN_OR_RETURN(auto converted, writer.Write(batch));
        RETURN_IF_ERROR(memory.Grow(ResultBytes(*converted)));
        return converted;
      });
  RETURN_IF_ERROR(pipeline.Run(query, &collector));
  arrow::RecordBatchVector batches = collector.Finish();
  // Without a batch there is no dictionary, and so an ENUM would have no labels.
  if (batches.empty()) {
    const auto none = [](const LogicalType& type) { return Vector::Nulls(type, 0); };
    ASSIGN_OR_RETURN(batches.emplace_back(), writer.Write({Map(writer.types(), none), 0}));
  }
  return arrow::Table::FromRecordBatches(schema, batches);
}

Result<std::string> AnalyzePlan(const PlanPtr& plan, const TaskContext& query) {
  const CurrentQuery current(&query);
  Profiles profiles;
  {
    const PhysicalPtr root = PlanPhysical(plan);
    ExecutionContext context{query, &profiles};
    ASSIGN_OR_RETURN(const Pipeline pipeline, root->OpenAll(&context));
    Discarder discarder;
    RETURN_IF_ERROR(pipeline.Run(query, &discarder));
  }
  return PrintPlan(plan, [&](const PlanNode& node) {
    const auto found = profiles.find(&node);
    return found != profiles.end() ? Describe(found->second) : "  (never run)";
  });
}

}  // namespace bowstring
