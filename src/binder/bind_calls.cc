// Binding calls of scalar, aggregate and window functions.
#include <arrow/type.h>

#include "binder/builder.h"
#include "common/collections.h"
#include "functions/coercion.h"

namespace bowstring {
namespace {

using syntax::NodeList;

Status Invalid(Span span, const auto&... message) {
  return Error(ErrorCode::kInvalidQuery, message...).At(span).ToStatus();
}

}  // namespace

Status Binder::NotAllowed(std::string_view what, Span span) const {
  return Invalid(span, what, " is not allowed in ", clause_.name);
}

Result<ExprPtr> Binder::BindCall(const syntax::Call& call, const syntax::Node& node) {
  const std::string name = FoldCase(call.name.text);
  const std::optional<FunctionKind> kind = FindFunction(name, context());
  if (call.is_bare) RETURN_IF_ERROR(CheckNotAColumn(call.name));
  const SpecialForm* form = context().FindUserFunction(name) ? nullptr : FindSpecialForm(name);
  if (!call.argument_names.empty() && (form == nullptr || !form->takes_named_arguments))
    return Invalid(node.span, name, " takes no named arguments");
  if (!kind || kind == FunctionKind::kScalar) {
    ASSIGN_OR_RETURN(ExprPtr bound,
                     form != nullptr ? BindSpecialForm(*form, node) : BindScalarCall(call, node));
    if (call.has_modifiers())
      return Invalid(node.span, name, " is not an aggregate or window function");
    return bound;
  }
  if (call.over) return BindWindow(call, node);
  if (kind == FunctionKind::kWindow || call.ignore_nulls)
    return Invalid(node.span, name, " needs an OVER clause here");
  ASSIGN_OR_RETURN(const ExprPtr bound, BindAggregateParts(call, node));
  ASSIGN_OR_RETURN(Binder* const owner, AggregateOwner(bound));
  return owner->aggregates_.Add(bound, bound->type());
}

// To a DataFrame's function a string is a column's name, where text may have been meant.
Result<Binder::Args> Binder::BindArguments(const NodeList& nodes) {
  return TryMap(nodes, [&](const syntax::NodePtr& node) -> Result<ExprPtr> {
    Result<ExprPtr> bound = Bind(node);
    const auto* column = node->As<syntax::Column>();
    if (bound.ok() || column == nullptr || environment_.notes != nullptr) return bound;
    Diagnostic failure = Diagnostic::From(bound.status());
    if (failure.code == ErrorCode::kAmbiguousColumn) return bound;
    failure.hint += Concat(failure.hint.empty() ? "" : "\nor ", "if it is text, write lit(",
                           QuoteString(JoinTexts(Texts(column->name), ".")), ")");
    return failure.ToStatus();
  });
}

Result<ExprPtr> Binder::BindScalarCall(const syntax::Call& call, const syntax::Node& node) {
  if (!FindFunction(call.name.text, context())) {
    // A trace has the faults of the arguments as well.
    if (environment_.trace != nullptr) RETURN_IF_ERROR(BindAll(node.args));
    return UnknownFunction(call.name.text, context(), call.name.span);
  }
  ASSIGN_OR_RETURN(Args args, BindArguments(node.args));
  return MakeCall(call.name.text, std::move(args), context(), node.span);
}

// An aggregate belongs to the innermost query whose columns it uses, so in
// `SELECT (SELECT max(a.v) FROM b) FROM a` it is the outer query that is grouped.
Result<Binder*> Binder::AggregateOwner(const ExprPtr& call) {
  Binder* owner = OwningQuery();
  for (Binder* scope = this; scope != nullptr; scope = scope->Enclosing()) {
    if (UsesAny(call, scope->windows_.ids) || UsesAny(call, scope->unnests_.ids) ||
        UsesAny(call, scope->aggregates_.ids)) {
      return Invalid(call->span(), "an aggregate cannot hold another, a window function or UNNEST");
    }
    if (UsesAny(call, scope->columns_)) {
      owner = scope;
      break;
    }
  }
  if (!owner->clause_.aggregates) return owner->NotAllowed("an aggregate", call->span());
  return owner;
}

Status Binder::DefineWindow(const Identifier& name, const syntax::WindowSpec& spec) {
  ASSIGN_OR_RETURN(syntax::WindowSpec whole, Inherit(spec));
  if (named_windows_.emplace(FoldCase(name.text), std::move(whole)).second) return Status::OK();
  return Error(ErrorCode::kInvalidQuery, "window ", Quoted(name.text), " is defined twice")
      .At(name.span)
      .Hint("give one of them another name")
      .ToStatus();
}

Result<syntax::WindowSpec> Binder::Inherit(const syntax::WindowSpec& spec) const {
  if (!spec.base) return syntax::WindowSpec(spec);
  const auto found = named_windows_.find(FoldCase(spec.base->text));
  if (found == named_windows_.end())
    return Invalid(spec.base->span, "no window is named ", Quoted(spec.base->text));
  syntax::WindowSpec whole = found->second;
  const bool overrides = !spec.partition_by.empty() ||
                         (!spec.order_by.empty() && !whole.order_by.empty()) ||
                         (whole.frame && (spec.frame || !spec.order_by.empty()));
  if (overrides)
    return Invalid(spec.base->span, "a window cannot override what ", Quoted(spec.base->text),
                   " defines");
  if (!spec.order_by.empty()) whole.order_by = spec.order_by;
  if (spec.frame) whole.frame = spec.frame;
  return whole;
}

}  // namespace bowstring
