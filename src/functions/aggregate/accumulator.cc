#include "functions/aggregate/accumulator.h"

#include "vector/compare.h"

namespace bowstring {
namespace {

Status NoStateType() {
  return Error(ErrorCode::kInternal, "the states of this aggregate cannot be sent").ToStatus();
}

// Kernels are shared, so a change goes to a copy.
AggregateKernel& OwnKernel(BoundFunction* aggregate) {
  const auto copy = std::make_shared<AggregateKernel>(*aggregate->aggregate);
  aggregate->aggregate = copy;
  return *copy;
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
  BoundFunction bound(std::move(arguments), std::move(result));
  bound.propagates_null = false;
  bound.aggregate = std::make_shared<AggregateKernel>(std::move(kernel));
  return bound;
}

BoundFunction InAnyOrder(BoundFunction aggregate) {
  OwnKernel(&aggregate).ignores_order = true;
  return aggregate;
}

BoundFunction OfValueSet(BoundFunction aggregate) {
  AggregateKernel& kernel = OwnKernel(&aggregate);
  kernel.ignores_order = kernel.ignores_duplicates = true;
  return aggregate;
}

BoundFunction WithRollup(BoundFunction aggregate, std::string_view rollup) {
  OwnKernel(&aggregate).rollup = rollup;
  return aggregate;
}

int CompareInOrder(SortOrder order, const Vector& a, size_t a_row, const Vector& b, size_t b_row) {
  if (a.IsNull(a_row) != b.IsNull(b_row)) return a.IsNull(a_row) == order.nulls_first ? -1 : 1;
  return CompareRows(a, a_row, b, b_row) * (order.descending ? -1 : 1);
}

}  // namespace bowstring
