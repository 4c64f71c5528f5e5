#include "plan/aggregate_calls.h"

#include <algorithm>

#include "common/collections.h"
#include "plan/expr_util.h"

namespace bowstring {

AggregateModifiers ModifiersOf(const BoundExpr& call) {
  const auto* window = call.As<expr::Window>();
  const expr::Aggregate& aggregate = window != nullptr ? window->call : *call.As<expr::Aggregate>();
  return {aggregate.distinct, aggregate.order,
          Map(PartsOf(call).argument_order, [](const ExprPtr& key) { return key->type(); })};
}

bool HasIdleModifiers(const expr::Aggregate& call) {
  const AggregateKernel& kernel = *call.function->aggregate;
  return (!call.distinct || kernel.ignores_duplicates) &&
         (call.order.empty() || kernel.ignores_order);
}

std::vector<OrderKey> SortKeysOf(const BoundExpr& call) {
  const expr::Aggregate& aggregate = *call.As<expr::Aggregate>();
  const AggregateKernel& kernel = *aggregate.function->aggregate;
  if (!kernel.needs_sorting() || kernel.keeps_rows || aggregate.distinct || call.is_volatile())
    return {};
  const CallParts parts = PartsOf(call);
  std::vector<OrderKey> keys;
  for (const ExprPtr& key : parts.argument_order) {
    keys.push_back({key->Is<expr::Column>() ? key : MakeMasked(parts.filter, key),
                    aggregate.order[keys.size()]});
  }
  return keys;
}

bool IsSameOrder(std::span<const OrderKey> a, std::span<const OrderKey> b) {
  return std::ranges::equal(a, b, [](const OrderKey& x, const OrderKey& y) {
    return x.order == y.order && x.expr->Equals(*y.expr);
  });
}

bool TakesRowsAsTheyCome(const expr::Aggregate& call) {
  return call.order.empty() &&
         (call.function->aggregate->is_order_sensitive || call.function->is_user_defined());
}

ExprPtr WithFilter(const ExprPtr& call, const ExprPtr& condition) {
  expr::Aggregate aggregate = *call->As<expr::Aggregate>();
  std::vector<ExprPtr> args = call->args();
  const auto filter = args.begin() + std::ssize(PartsOf(*call).arguments);
  if (std::exchange(aggregate.has_filter, true)) {
    *filter = MakeAnd({condition, *filter});
  } else {
    args.insert(filter, condition);
  }
  return BoundExpr::Make(std::move(aggregate), std::move(args), call->type(), call->span());
}

ExprPtr MakeMasked(const ExprPtr& filter, const ExprPtr& value) {
  if (filter == nullptr) return value;
  return BoundExpr::Make(expr::Case{}, {filter, value, MakeLiteral(Value::Null(value->type()))},
                         value->type());
}

Value ResultOverNoRows(const BoundExpr& call) {
  const auto accumulator = call.As<expr::Aggregate>()->function->aggregate->make();
  accumulator->Resize(1);
  return Value::FromRow(call.type(), *accumulator->Finish(0, 1), 0);
}

}  // namespace bowstring
