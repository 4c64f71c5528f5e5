#include "execution/window/window_spec.h"

#include "common/collections.h"
#include "execution/aggregate/aggregate_spec.h"
#include "plan/aggregate_calls.h"
#include "plan/plan_util.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {

WindowCall::Passing WindowCall::FilterRows(const Batch& rows) const {
  const Batch arguments = PickColumns(rows, inputs);
  if (!filter) return {AllRows(rows.size), arguments.columns};
  SelectionBuffer buffer;
  const size_t count = SelectTrue(rows.columns[*filter], buffer.Reserve(rows.size));
  const Selection passing = buffer.first(count);
  return {{passing.begin(), passing.end()}, Take(arguments, passing).columns};
}

WindowSpec::WindowSpec(const plan::Window& node, const std::vector<SQLField>& kept)
    : columns(Map(kept, PassThrough)), kept_count(kept.size()) {
  const auto add = [&](const ExprPtr& e) {
    return e ? std::optional(FindOrAppend(&columns, e)) : std::nullopt;
  };
  std::vector<SQLField> fields = kept;
  for (const Computed& column : node.calls) {
    const AggregateCall aggregate(*column.expr);
    const CallParts parts = PartsOf(*column.expr);
    const auto add_input = [&](const ExprPtr& input) {
      const bool is_safe = input->Is<expr::Column>() || input->Is<expr::Literal>();
      return *add(is_safe ? input : MakeMasked(aggregate.filter, input));
    };
    calls.push_back({column.expr, aggregate.kernel, Map(aggregate.inputs, add_input),
                     add(parts.filter), add(parts.frame_start), add(parts.frame_end)});
    fields.push_back(column.field);
  }
  const CallParts parts = PartsOf(*calls[0].expr);
  for (const ExprPtr& key : parts.partition_by) partition_keys.push_back(*add(key));
  for (const ExprPtr& key : parts.order_by) order_keys.push_back(*add(key));
  output = SQLSchema(std::move(fields));
}

}  // namespace bowstring
