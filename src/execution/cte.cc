#include "execution/cte.h"

#include <optional>

#include "execution/aggregate/distinct_sink.h"
#include "plan/expr_util.h"

namespace bowstring {

Result<Pipeline> PhysicalWith::OpenPipeline(ExecutionContext* context,
                                            const Filters& filters) const {
  const CteId id = node()->As<plan::With>()->id;
  ASSIGN_OR_RETURN(Pipeline definition, definition_->OpenAll(context));
  const MemoryPtr memory = MakeMemory(context->query, "CTE");
  ASSIGN_OR_RETURN(Blocks rows, StoreRows(std::move(definition), memory));
  RETURN_IF_ERROR(SpillIfMostlyOnDisk(&rows, memory));
  context->ctes[id] = std::make_shared<const ExecutionContext::CteRows>(
      std::move(rows), definition_->node()->schema());
  Result<Pipeline> body = body_->Open(context, filters);
  // From here on the readers hold the rows, and the last of them frees them.
  context->ctes.erase(id);
  return body;
}

// A round runs only when its rows are asked for, so a LIMIT ends an endless recursion.
Result<Pipeline> PhysicalRecursiveCte::OpenPipeline(ExecutionContext* context,
                                                    const Filters& /*filters*/) const {
  const plan::RecursiveCte& cte = *node()->As<plan::RecursiveCte>();
  const SQLSchema& schema = node()->schema();
  const MemoryPtr memory = MakeMemory(context->query, "recursive CTE");
  const auto seen = cte.all ? nullptr : std::make_shared<DistinctSink>(schema, memory->Fresh());
  return Pipeline::Of(
      [this, context = *context, id = cte.id, schema, memory, seen,
       next = anchor_.get()]() mutable -> Result<std::optional<Pipeline>> {
        ASSIGN_OR_RETURN(Pipeline round, std::exchange(next, step_.get())->OpenAll(&context));
        ASSIGN_OR_RETURN(Blocks rows, seen ? seen->AddNew(std::move(round))
                                           : StoreRows(std::move(round), memory));
        if (rows.empty()) return std::nullopt;
        context.ctes[id] = std::make_shared<const ExecutionContext::CteRows>(rows, schema);
        return ReadStored(std::move(rows), schema, context.query);
      },
      schema);
}

Result<Pipeline> PhysicalCteScan::OpenPipeline(ExecutionContext* context,
                                               const Filters& filters) const {
  const plan::CteScan& scan = *node()->As<plan::CteScan>();
  const ExecutionContext::CteRows& cte = *context->ctes.at(scan.id);
  Pipeline pipeline = ReadStored(cte.rows, cte.schema, context->query);
  std::vector<Computed> columns;
  for (size_t i = 0; i < scan.fields.size(); ++i)
    columns.push_back({scan.fields[i], MakeColumn(scan.fields[i].WithId(scan.sources[i]))});
  pipeline.Project(columns);
  if (!filters.empty()) AddFilter(&pipeline, nullptr, {columns_, filters});
  return pipeline;
}

}  // namespace bowstring
