#include "binder/column_position.h"

namespace bowstring {

Result<Reference> ColumnAt(const syntax::Column& column, const Binder& scope) {
  const Span span = SpanOf(column.name);
  size_t count = 0;
  for (const SQLField& field : scope.columns().fields()) {
    if (!field.reach().needs_qualifier && ++count == column.position) return Picked(field, span);
  }
  return scope.RecoverName(
      Error(ErrorCode::kUnknownColumn, "there is no column ", column.name[0].text)
          .Detail("the FROM has ", count, count == 1 ? " column" : " columns")
          .At(span)
          .ToStatus(),
      column.name);
}

}  // namespace bowstring
