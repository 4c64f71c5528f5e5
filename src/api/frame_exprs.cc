// The expressions that are made of a frame, or of SQL text.
#include "api/frame_state.h"
#include "sql/parse.h"

namespace bowstring {
namespace {

using Use = SubqueryKind;

Expr Subquery(Use kind, const DataFrame& frame, syntax::NodeList operand = {}) {
  if (!frame.status().ok()) return Expr(syntax::Make(syntax::Invalid{frame.status()}));
  return Expr(syntax::Make(syntax::Subquery{kind, AsSubquery(PrivateAccess::StateOf(frame).query)},
                           std::move(operand)));
}

Expr CastToWritten(const syntax::NodePtr& operand, std::string_view text, CastMode mode) {
  const Result<LogicalType> type = ParseWrittenType(text);
  if (type.ok()) return Expr(syntax::Make(syntax::Cast{*type, mode}, {operand}));
  return Expr(syntax::Make(
      syntax::Invalid{Error(ErrorCode::kUnknownType, QuoteString(text), " is not a type")
                          .Detail(type.status().message())
                          .ToStatus()}));
}

}  // namespace

Expr Expr::CastTo(std::string_view sql_type) const {
  return CastToWritten(node_, sql_type, CastMode::kStrict);
}

Expr Expr::TryCastTo(std::string_view sql_type) const {
  return CastToWritten(node_, sql_type, CastMode::kTry);
}

Expr DataFrame::Exists() const { return Subquery(Use::kExists, *this); }
Expr DataFrame::Scalar() const { return Subquery(Use::kScalar, *this); }
Expr Expr::InSubquery(const DataFrame& rows) const { return Subquery(Use::kAny, rows, {node_}); }

Expr SqlExpr(std::string_view sql) {
  const Result<syntax::NodePtr> item = ParseSelectItem(sql);
  if (item.ok()) return Expr(*item);
  return Expr(syntax::Make(
      syntax::Invalid{WithSource(item.status(), std::make_shared<const std::string>(sql))}));
}

}  // namespace bowstring
