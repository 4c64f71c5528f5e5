#include "functions/aggregate/accumulator.h"

#include "vector/compare.h"

namespace bowstring {
namespace {

Status NoStateType() {
  return Error(ErrorCode::kInternal, "the states of this aggregate cannot be sent").ToStatus();
}

}  // namespace

Result<Vector> Accumulator::ExportStates(size_t /*first*/, size_t /*count*/) const {
  return NoStateType();
}

Status Accumulator::ImportStates(const Vector& /*states*/, Selection /*groups*/) {
  return NoStateType();
}

BoundFunction MakeAggregate(std::vector<LogicalType> arguments, LogicalType result,
                            AggregateKernel kernel) {
  return {.argument_types = std::move(arguments),
          .result_type = std::move(result),
          .propagates_null = false,
          .aggregate = std::make_shared<AggregateKernel>(std::move(kernel))};
}

BoundFunction InAnyOrder(BoundFunction aggregate) {
  AggregateKernel kernel = *aggregate.aggregate;
  kernel.ignores_order = true;
  aggregate.aggregate = std::make_shared<AggregateKernel>(std::move(kernel));
  return aggregate;
}

BoundFunction OfValueSet(BoundFunction aggregate) {
  AggregateKernel kernel = *aggregate.aggregate;
  kernel.ignores_order = kernel.ignores_duplicates = true;
  aggregate.aggregate = std::make_shared<AggregateKernel>(std::move(kernel));
  return aggregate;
}

int CompareInOrder(SortOrder order, const Vector& a, size_t a_row, const Vector& b, size_t b_row) {
  if (a.IsNull(a_row) != b.IsNull(b_row)) return a.IsNull(a_row) == order.nulls_first ? -1 : 1;
  return CompareRows(a, a_row, b, b_row) * (order.descending ? -1 : 1);
}

}  // namespace bowstring
