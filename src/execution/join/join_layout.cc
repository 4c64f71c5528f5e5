#include "execution/join/join_layout.h"

#include "common/collections.h"
#include "plan/plan_util.h"

namespace bowstring {

JoinLayout::JoinLayout(const PlanNode& node, const RowRequest& wanted)
    : join(*node.As<plan::Join>()), input_columns(wanted.columns) {
  const SQLSchema& left = node.input(0)->schema();
  const SQLSchema& right = node.input(1)->schema();
  const auto* test = join.mark_test ? join.mark_test->As<expr::Comparison>() : nullptr;
  is_null_aware = test != nullptr && test->op == CompareOp::kEqual && join.keys.empty() &&
                  !join.condition && UsesOnly(join.mark_test->arg(0), left) &&
                  UsesOnly(join.mark_test->arg(1), right);
  if (is_null_aware) {
    join.keys = {{join.mark_test->arg(0), join.mark_test->arg(1)}};
    join.mark_test = nullptr;
  }
  if (join.keys.empty()) bounds = RangeIndex::BoundsOf(node);

  ForEachExpr(node, [&](const ExprPtr& e) { CollectColumns(e, &input_columns); });
  if (join.outputs_left()) left_output = wanted.Among(left);
  if (join.outputs_right()) right_output = wanted.Among(right);
  std::vector<SQLField> fields = left_output;
  Extend(&fields, right_output);
  if (join.mark) fields.push_back(*join.mark);
  output = SQLSchema(std::move(fields));

  build_columns = Map(RowRequest{input_columns}.Among(right), PassThrough);
  const auto add = [&](const auto& pair) { return FindOrAppend(&build_columns, pair.right); };
  key_columns = Map(join.keys, add);
  bound_columns = Map(bounds, add);
  build_schema = SQLSchema(Map(build_columns, std::mem_fn(&Computed::field)));
}

}  // namespace bowstring
