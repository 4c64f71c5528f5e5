#include "binder/step_input.h"

#include "common/collections.h"

namespace bowstring {

Result<SQLField> StepInput::Resolve(const SelectItem& column) const {
  return ResolveColumn(context, frame, column);
}

Result<syntax::NodeList> StepInput::Expand(std::span<const SelectItem> items) const {
  syntax::NodeList expanded;
  for (const SelectItem& item : items) {
    const syntax::NodePtr& node = item.expr.node();
    if (!node->has_columns && node->As<syntax::Star>() == nullptr) {
      expanded.push_back(node);
      continue;
    }
    ASSIGN_OR_RETURN(const syntax::NodeList own, Scope({"a list of columns"}).ExpandItem(node));
    Extend(&expanded, own);
  }
  return expanded;
}

Result<std::vector<SQLField>> StepInput::ResolveAll(std::span<const SelectItem> items) const {
  ASSIGN_OR_RETURN(const syntax::NodeList columns, Expand(items));
  return TryMap(columns, [&](const syntax::NodePtr& column) -> Result<SQLField> {
    if (const auto* found = column->As<syntax::Resolved>()) return SQLField(*found->field);
    return Resolve(Expr(column));
  });
}

syntax::NodePtr WithoutAlias(const syntax::NodePtr& item) {
  return item->As<syntax::Alias>() ? item->args[0] : item;
}

}  // namespace bowstring
