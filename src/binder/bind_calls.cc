// Binding calls of scalar, aggregate and window functions.
#include <arrow/type.h>

#include "binder/builder.h"
#include "binder/range_frames.h"
#include "common/collections.h"
#include "functions/coercion.h"

namespace bowstring {
namespace {

using syntax::NodeList;

Status Invalid(Span span, const auto&... message) {
  return Error(ErrorCode::kInvalidQuery, message...).At(span).ToStatus();
}

Status CheckSortable(const ExprPtr& key) { return CheckComparable(key->type(), key->span()); }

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

Result<ExprPtr> Binder::BindAggregateParts(const syntax::Call& call, const syntax::Node& node) {
  ASSIGN_OR_RETURN(Args args, BindArguments(node.args));
  ASSIGN_OR_RETURN(const ExprPtr plain,
                   MakeCall(call.name.text, std::move(args), context(), node.span));
  expr::Aggregate aggregate{plain->As<expr::Aggregate>()->function, call.distinct,
                            call.filter != nullptr};
  args = plain->args();
  if (call.distinct) {
    if (args.empty()) return Invalid(node.span, "DISTINCT needs an argument");
    for (const ExprPtr& argument : args) RETURN_IF_ERROR(CheckSortable(argument));
  }
  if (call.filter) {
    ASSIGN_OR_RETURN(args.emplace_back(), BindCondition(call.filter));
  }
  for (const syntax::SortItem& item : call.order_by) {
    ASSIGN_OR_RETURN(args.emplace_back(), Bind(item.expr));
    RETURN_IF_ERROR(CheckSortable(args.back()));
    aggregate.order.push_back(item.order(context()));
  }
  // Of an ORDER BY, a quantile or the mode heeds only whether its own values are descending.
  const auto& kernel = aggregate.function->aggregate;
  if (kernel != nullptr && kernel->is_ordered_set && !call.order_by.empty()) {
    const size_t first_key = args.size() - aggregate.order.size();
    const auto key = MakeCast(args[first_key], args[0]->type(), context());
    const bool is_own = args[0]->has_subquery()
                            ? syntax::Label(call.order_by[0].expr) == syntax::Label(node.args[0])
                            : key.ok() && (*key)->Equals(*args[0]);
    aggregate.order.resize(is_own && aggregate.order[0].descending ? 1 : 0);
    args.resize(first_key + aggregate.order.size());
  }
  return BoundExpr::Make(std::move(aggregate), std::move(args), plain->type(), node.span);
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

Result<ExprPtr> Binder::BindWindow(const syntax::Call& call, const syntax::Node& node) {
  if (!clause_.windows) return NotAllowed("a window function", node.span);
  ASSIGN_OR_RETURN(const syntax::WindowSpec spec, Inherit(*call.over));
  ASSIGN_OR_RETURN(const ExprPtr plain, BindAggregateParts(call, node));
  expr::Window window{*plain->As<expr::Aggregate>(), call.ignore_nulls, spec.partition_by.size()};
  const bool is_aggregate = window.call.function->aggregate != nullptr;
  if (is_aggregate ? call.ignore_nulls : call.distinct || call.filter || !call.order_by.empty()) {
    return Invalid(node.span, call.name.text,
                   is_aggregate ? " does not take IGNORE NULLS"
                                : " does not take DISTINCT, FILTER or ORDER BY");
  }
  NodeList keys = spec.partition_by;
  for (const syntax::SortItem& item : spec.order_by) {
    keys.push_back(item.expr);
    window.order.push_back(item.order(context()));
  }
  Args args = plain->args();
  for (const syntax::NodePtr& key : keys) {
    ASSIGN_OR_RETURN(args.emplace_back(), Bind(key));
    RETURN_IF_ERROR(CheckSortable(args.back()));
  }
  if (spec.frame) RETURN_IF_ERROR(BindFrame(*spec.frame, &window, &args));
  const ExprPtr bound =
      BoundExpr::Make(std::move(window), std::move(args), plain->type(), node.span);
  if (UsesAny(bound, windows_.ids) || UsesAny(bound, unnests_.ids)) {
    return Invalid(node.span, "a window function cannot hold another, or UNNEST");
  }
  return windows_.Add(bound, bound->type());
}

Status Binder::BindFrame(const syntax::Frame& frame, expr::Window* window, Args* args) {
  using enum FrameBound::Kind;
  const auto start = frame.shape.start.kind, end = frame.shape.end.kind;
  if (start > end || start == kUnboundedFollowing || end == kUnboundedPreceding)
    return Invalid({}, "the frame ends before it starts");
  window->frame = frame.shape;
  const bool by_value = frame.shape.unit == WindowFrame::Unit::kRange;
  Args range;  // The order key, then its value at each bound.
  for (const auto& [bound, node] : {std::pair(&window->frame.start, frame.start_offset),
                                    std::pair(&window->frame.end, frame.end_offset)}) {
    if (node == nullptr) continue;
    ASSIGN_OR_RETURN(
        const Value offset,
        BindConstant(node, by_value ? std::nullopt : std::optional(LogicalType::BigInt())));
    if (offset.is_null() || ValueText(offset).starts_with('-') || IsNan(offset))
      return Invalid(node->span, "a frame's offset cannot be negative, NaN or NULL");
    if (!by_value) {
      bound->offset = offset.As<int64_t>();
      continue;
    }
    if (window->order.size() != 1)
      return Invalid(node->span, "RANGE with an offset needs exactly one ORDER BY key");
    if (range.empty()) {
      ASSIGN_OR_RETURN(range.emplace_back(), RangeKey(args->back(), context()));
    }
    const bool subtracts = (bound->kind == kPreceding) != window->order[0].descending;
    const bool reaches_out = (bound == &window->frame.start) == (bound->kind == kPreceding);
    const Value distance = RangeOffset(offset, range[0]->type(), reaches_out);
    ASSIGN_OR_RETURN(
        ExprPtr value,
        MakeCall(subtracts ? "-" : "+", {range[0], MakeLiteral(distance)}, context(), node->span));
    range.push_back(std::move(value));
  }
  if (range.empty()) return Status::OK();
  ASSIGN_OR_RETURN(range, CastAll(range, CommonType(Map(range, ArgumentOf))));
  args->pop_back();
  Extend(args, range);
  return Status::OK();
}

}  // namespace bowstring
