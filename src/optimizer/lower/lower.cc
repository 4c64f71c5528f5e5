// Replaces what the executor has no operator for.
//
//   Alias              its input
//   Distinct, UNION    a grouping by all columns
//   INTERSECT, EXCEPT  a semi or anti join; with ALL, the nth copy of a row matches the nth
#include <arrow/type.h>

#include "common/collections.h"
#include "optimizer/lower/lowering.h"

namespace bowstring {
namespace {

PlanPtr LowerSetOperation(const PlanPtr& node, const plan::SetOperation& operation) {
  if (operation.op == SetOperator::kUnion) {
    if (operation.all) return node;
    return DistinctRows(
        PlanNode::Make(plan::SetOperation{.fields = operation.fields}, node->inputs()));
  }
  const auto numbered = [](const PlanPtr& input) {
    return NumberRows(input, input->schema().fields());
  };
  const PlanPtr left = operation.all ? numbered(node->input(0)) : DistinctRows(node->input(0));
  const PlanPtr right = operation.all ? numbered(node->input(1)) : node->input(1);
  const auto kind =
      operation.op == SetOperator::kIntersect ? plan::Join::Kind::kSemi : plan::Join::Kind::kAnti;
  plan::Project project;
  for (size_t i = 0; i < operation.fields.size(); ++i) {
    project.columns.push_back({operation.fields[i], MakeColumn(left->schema().field(i))});
  }
  return PlanNode::Make(
      std::move(project),
      {MakeJoin(kind, left, right, AllSame(left->schema().fields(), right->schema().fields()))});
}

}  // namespace

PlanPtr DistinctRows(const PlanPtr& input) {
  return PlanNode::Make(plan::Aggregate{Map(input->schema().fields(), PassThrough)}, {input});
}

PlanPtr NumberRows(const PlanPtr& input, const std::vector<SQLField>& partition,
                   const std::vector<OrderKey>& order) {
  return PlanNode::Make(plan::Window{{Compute(MakeRowNumber(partition, order))}}, {input});
}

std::vector<ExprPtr> AllSame(const std::vector<SQLField>& left,
                             const std::vector<SQLField>& right) {
  std::vector<ExprPtr> terms;
  for (size_t i = 0; i < left.size(); ++i) {
    terms.push_back(
        MakeComparison(CompareOp::kNotDistinct, MakeColumn(left[i]), MakeColumn(right[i])));
  }
  return terms;
}

PlanPtr ValuesAsUnion(const plan::Values& values) {
  return PlanNode::Make(plan::SetOperation{.fields = values.fields},
                        Map(values.rows, [](const auto& row) {
                          return PlanNode::Make(plan::Project{Map(row, Compute)},
                                                {PlanNode::Make(plan::Values{{}, {{}}})});
                        }));
}

PlanPtr Lower(const PlanPtr& root) {
  return RewritePlan(root, [](const PlanPtr& node) {
    if (node->Is<plan::Alias>()) return node->input(0);
    if (node->Is<plan::Distinct>()) return DistinctRows(node->input(0));
    if (const auto* operation = node->As<plan::SetOperation>())
      return LowerSetOperation(node, *operation);
    return LowerSubqueries(node);
  });
}

}  // namespace bowstring
