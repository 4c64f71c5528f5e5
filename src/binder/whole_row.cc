#include "binder/whole_row.h"

#include <algorithm>
#include <unordered_set>

#include "common/collections.h"
#include "plan/plan_util.h"

namespace bowstring {
namespace {

// One of the columns that the join's condition compares, so that no match has a NULL in it.
ExprPtr ComparedColumn(const plan::Join& join, const SQLSchema& columns) {
  for (const ExprPtr& term : JoinTerms(join)) {
    const auto* comparison = term->As<expr::Comparison>();
    if (comparison == nullptr || comparison->op >= CompareOp::kDistinct) continue;
    for (ExprPtr side : term->args()) {
      while (side->Is<expr::Cast>()) side = side->arg(0);
      if (side->Is<expr::Column>() && UsesAny(side, columns)) return side;
    }
  }
  return nullptr;
}

struct Padding {
  bool is_possible = false;
  // A column that is NULL in padding and in no real row, if there is one.
  ExprPtr marker;
};

// Follows the relation's first column down to the relation.
Padding FindPadding(const SQLSchema& columns, std::span<const PlanPtr> inputs) {
  Padding padding;
  for (const plan::Join* join = nullptr;;) {
    const auto source = std::ranges::find_if(inputs, [&](const PlanPtr& input) {
      return input->schema().IndexOf(columns.field(0).id()) >= 0;
    });
    if (source == inputs.end()) return padding;
    if (join != nullptr) {
      const bool is_left = source == inputs.begin();
      padding.is_possible |= is_left ? join->pads_left() : join->pads_right();
      if (!padding.marker &&
          (is_left ? join->drops_unmatched_left() : join->drops_unmatched_right()))
        padding.marker = ComparedColumn(*join, columns);
    }
    if ((*source)->Is<plan::Alias>()) return padding;
    join = (*source)->As<plan::Join>();
    inputs = (*source)->inputs();
  }
}

}  // namespace

Result<ExprPtr> WholeRow(NameParts relation, const std::vector<SQLField>& columns,
                         std::span<const PlanPtr> inputs) {
  const Span span = SpanOf(relation);
  std::unordered_set<std::string> seen;
  for (const SQLField& column : columns) {
    if (seen.insert(column.name()).second) continue;
    return Error(ErrorCode::kDuplicateColumn, "the row of ", JoinNameParts(relation),
                 " would have two fields named ", Quoted(column.name()))
        .At(span)
        .Hint("give the relation's columns different names")
        .ToStatus();
  }
  ExprPtr row = MakeStructOf(Map(columns, [](const SQLField& column) { return column.name(); }),
                             Map(columns, [&](const SQLField& c) { return MakeColumn(c, span); }));
  const Padding padding = FindPadding(SQLSchema(columns), inputs);
  if (!padding.is_possible) return row;
  if (!padding.marker) {
    return Error(ErrorCode::kNotSupported, "this outer join does not tell a missing row of ",
                 JoinNameParts(relation), " from a row of NULLs")
        .At(span)
        .Hint("use one of its columns that is never NULL")
        .ToStatus();
  }
  const ExprPtr missing = MakeLiteral(Value::Null(row->type()));
  return BoundExpr::Make(expr::Case{}, {MakeIsNull(padding.marker), missing, row}, row->type(),
                         span);
}

}  // namespace bowstring
