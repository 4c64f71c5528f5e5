// DISTINCT, FILTER, ORDER BY and OVER on a DataFrame's expression. Each applies to every aggregate
// or window function in it, so that `(x - avg(x)).Over(w)` is `x - avg(x) OVER w`.
#include <algorithm>
#include <functional>
#include <string>
#include <unordered_set>

#include "bowstring/functions.h"
#include "common/collections.h"
#include "functions/registry.h"
#include "runtime/recursion.h"
#include "syntax/expression.h"

namespace bowstring {
namespace {

using CallChange = std::function<void(syntax::Call*)>;

Expr Refused(std::string_view message, std::string_view hint) {
  return Expr(syntax::Make(
      syntax::Invalid{Error(ErrorCode::kInvalidArgument, message).Hint(hint).ToStatus()}));
}

bool IsBuiltInAggregate(const syntax::NodePtr& node) {
  const auto* call = node->As<syntax::Call>();
  const FunctionEntry* entry =
      call != nullptr ? FunctionRegistry::BuiltIn().Find(call->name.text) : nullptr;
  return entry != nullptr && entry->kind != FunctionKind::kScalar;
}

// Only a session knows which of its own functions are aggregates. The outermost is taken for one.
bool MayBeAggregate(const syntax::NodePtr& root) {
  // Never destroyed, as a query on another thread may outlive main().
  static const auto* const built_in = [] {
    auto* names = new std::unordered_set<std::string>();
    for (const FunctionInfo& info : BuiltInFunctions())
      names->insert(info.names.begin(), info.names.end());
    return names;
  }();
  const auto* call = root->As<syntax::Call>();
  return call != nullptr &&
         (IsBuiltInAggregate(root) || !built_in->contains(FoldCase(call->name.text)));
}

// Whether `test` holds for a node of the tree. A chain of operators may be too deep for recursion.
bool HasNode(const syntax::NodePtr& root, bool (*test)(const syntax::NodePtr&)) {
  for (syntax::NodeList pending = {root}; !pending.empty();) {
    const syntax::NodePtr node = std::move(pending.back());
    pending.pop_back();
    if (test(node)) return true;
    Extend(&pending, node->args);
  }
  return false;
}

bool HasInnerWindow(const syntax::NodePtr& root) {
  return !MayBeAggregate(root) && HasNode(root, [](const syntax::NodePtr& node) {
    const auto* call = node->As<syntax::Call>();
    return call != nullptr && call->over.has_value();
  });
}

syntax::NodePtr ChangeCall(const syntax::NodePtr& node, const CallChange& change) {
  syntax::Call changed = *node->As<syntax::Call>();
  change(&changed);
  return syntax::Make(std::move(changed), node->args);
}

syntax::NodePtr ChangeWithin(const syntax::NodePtr& node, const CallChange& change) {
  CheckStackDepth();
  if (IsBuiltInAggregate(node)) return ChangeCall(node, change);
  return syntax::Make(
      node->payload,
      Map(node->args, [&](const syntax::NodePtr& arg) { return ChangeWithin(arg, change); }),
      node->span);
}

Expr ChangeAggregates(const Expr& expr, const CallChange& change) {
  const syntax::NodePtr& root = expr.node();
  if (root->As<syntax::Invalid>() != nullptr) return expr;
  if (!MayBeAggregate(root) && HasNode(root, IsBuiltInAggregate)) {
    const auto changed =
        Guarded([&]() -> Result<syntax::NodePtr> { return ChangeWithin(root, change); });
    return Expr(changed.ok() ? *changed : syntax::Make(syntax::Invalid{changed.status()}));
  }
  // The binder refuses a scalar function, unless the session has an aggregate of its name.
  if (root->As<syntax::Call>() != nullptr) return Expr(ChangeCall(root, change));
  return Refused("only an aggregate or window call takes DISTINCT, FILTER, ORDER BY or OVER",
                 "call the aggregate first, and give the clause to its result");
}

// Sets one end of a frame from a signed offset, and gives its size, or null.
syntax::NodePtr SetBound(const Expr& offset, FrameBound* bound) {
  using enum FrameBound::Kind;
  const syntax::NodePtr& node = offset.node();
  const std::string text = offset.ToString();
  const auto* call = node->As<syntax::Call>();
  const auto* literal = node->As<syntax::Literal>();
  bound->kind = kPreceding;
  if (call != nullptr && call->name.text == "-" && node->args.size() == 1) return node->args[0];
  if (literal != nullptr && !literal->value.is_null() &&
      ValueText(literal->value).starts_with('-')) {
    if (!IsInteger(literal->value.type())) return (-offset).node();
    const Int128 size = std::min<Int128>(-*literal->value.AsInteger(), INT64_MAX);
    return Expr(static_cast<int64_t>(size)).node();
  }
  bound->kind = text == "0" ? kCurrentRow : kFollowing;
  return text == "0" ? nullptr : node;
}

syntax::Frame ToSyntax(const Window::Frame& given) {
  static_assert(static_cast<int>(Window::Frame::Unit::kGroups) ==
                static_cast<int>(WindowFrame::Unit::kGroups));
  syntax::Frame frame{{.unit = static_cast<WindowFrame::Unit>(given.unit),
                       .end = {FrameBound::Kind::kUnboundedFollowing}}};
  if (given.start) frame.start_offset = SetBound(*given.start, &frame.shape.start);
  if (given.end) frame.end_offset = SetBound(*given.end, &frame.shape.end);
  return frame;
}

}  // namespace

Expr Expr::Distinct() const {
  return ChangeAggregates(*this, [](syntax::Call* call) { call->distinct = true; });
}

Expr Expr::Filter(const Expr& condition) const {
  return ChangeAggregates(*this, [&](syntax::Call* call) {
    call->filter = call->filter ? (Expr(call->filter) && condition).node() : condition.node();
  });
}

Expr Expr::OrderBy(const std::vector<SortKey>& keys) const {
  return ChangeAggregates(*this,
                          [&](syntax::Call* call) { call->order_by = syntax::SortItems(keys); });
}

Expr Expr::Over(const Window& window) const {
  if (HasInnerWindow(node_))
    return Refused("a part of this expression has a window already",
                   "give each aggregate its own window");
  return ChangeAggregates(*this, [&](syntax::Call* call) {
    call->over = {.partition_by = Map(window.partition_by,
                                      [](const SelectItem& key) { return key.expr.node(); }),
                  .order_by = syntax::SortItems(window.order_by)};
    if (window.frame) call->over->frame = ToSyntax(*window.frame);
  });
}

Expr Expr::IgnoreNulls() const {
  return ChangeAggregates(*this, [](syntax::Call* call) { call->ignore_nulls = true; });
}

}  // namespace bowstring
