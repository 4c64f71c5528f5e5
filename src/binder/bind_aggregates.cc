// Binding the call of an aggregate or window function, with its DISTINCT, FILTER and ORDER BY.
#include "binder/builder.h"
#include "common/collections.h"
#include "plan/expr_util.h"

namespace bowstring {

Result<ExprPtr> Binder::BindAggregateParts(const syntax::Call& call, const syntax::Node& node) {
  ASSIGN_OR_RETURN(Args args, BindArguments(node.args));
  if (call.distinct && EqualsIgnoreCase(call.name.text, "count")) args = Map(args, KeyOf);
  // Before they are cast, which would drop a collation.
  for (const ExprPtr& argument : call.distinct ? args : Args())
    RETURN_IF_ERROR(CheckComparable(argument->type(), argument->span()));
  ASSIGN_OR_RETURN(const ExprPtr plain,
                   MakeCall(call.name.text, std::move(args), context(), node.span));
  expr::Aggregate aggregate{plain->As<expr::Aggregate>()->function, call.distinct,
                            call.filter != nullptr};
  args = plain->args();
  if (call.distinct && args.empty())
    return Error(ErrorCode::kInvalidQuery, "DISTINCT needs an argument").At(node.span).ToStatus();
  if (call.filter) {
    ASSIGN_OR_RETURN(args.emplace_back(), BindCondition(call.filter));
  }
  for (const syntax::SortItem& item : call.order_by) {
    ASSIGN_OR_RETURN(args.emplace_back(), Bind(item.expr).Map(KeyOf));
    RETURN_IF_ERROR(CheckComparable(args.back()->type(), args.back()->span()));
    aggregate.order.push_back(item.order(context()));
  }
  // Of an ORDER BY, a quantile or the mode heeds only whether its own values are descending.
  const auto& kernel = aggregate.function->aggregate;
  if (kernel != nullptr && kernel->is_ordered_set && !call.order_by.empty()) {
    const size_t first_key = args.size() - aggregate.order.size();
    const auto key = MakeCast(args[first_key], args[0]->type(), context());
    const bool is_own = args[0]->has_subquery()
                            ? syntax::Label(call.order_by[0].expr) == syntax::Label(node.args[0])
                            : key.ok() && (*key)->Equals(*args[0]);
    aggregate.order.resize(is_own && aggregate.order[0].descending ? 1 : 0);
    args.resize(first_key + aggregate.order.size());
  }
  return BoundExpr::Make(std::move(aggregate), std::move(args), plain->type(), node.span);
}

}  // namespace bowstring
