#include <arrow/type.h>

#include "optimizer/rules.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

bool HasType(const SQLField& field, const LogicalType& type) {
  return field.logical_type() == type;
}

Status VerifyExpr(const ExprPtr& root, const SQLSchema& input) {
  Status status;
  VisitExpr(root, [&](const ExprPtr& e) {
    if (e->Is<expr::Subquery>()) status = Status::Invalid("a subquery is left");
    if (const auto* column = e->As<expr::Column>()) {
      const int index = input.IndexOf(column->id);
      if (index < 0)
        status = Status::Invalid("a column is used where it is not produced");
      else if (!HasType(input.field(index), e->type()))
        status = Status::Invalid("a column is used with another type");
    }
    if (e->Is<expr::Comparison>() && e->arg(0)->type() != e->arg(1)->type()) {
      status = Status::Invalid("a comparison has two types");
    }
    return true;
  });
  return status;
}

}  // namespace

Status VerifyPlan(const PlanPtr& root) {
  CheckStackDepth();
  SQLSchema visible;
  for (const PlanPtr& input : root->inputs()) {
    RETURN_IF_ERROR(VerifyPlan(input));
    if (root->Is<plan::SetOperation>() || root->Is<plan::RecursiveCte>()) {
      const auto same_type = [](const SQLField& a, const SQLField& b) {
        return HasType(a, b.logical_type());
      };
      if (std::ranges::equal(root->schema().fields(), input->schema().fields(), same_type))
        continue;
      return Status::Invalid("the inputs of a union do not line up");
    }
    visible = visible.Concat(input->schema());
  }
  for (int i = 0; i < root->schema().num_fields(); ++i) {
    if (root->schema().IndexOf(root->schema().field(i).id()) != i)
      return Status::Invalid("a schema has an id twice");
  }
  Status status;
  ForEachExpr(*root, [&](const ExprPtr& e) { status &= VerifyExpr(e, visible); });
  return status;
}

}  // namespace bowstring
