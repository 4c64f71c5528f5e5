// Binding a call with OVER, and its frame.
#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "binder/builder.h"
#include "binder/range_frames.h"
#include "common/collections.h"
#include "functions/coercion.h"
#include "functions/window/fill.h"
#include "plan/expr_util.h"

namespace bowstring {
namespace {

Status InvalidWindow(Span span, const auto&... message) {
  return Error(ErrorCode::kInvalidQuery, message...).At(span).ToStatus();
}

// The aggregates first and last count NULLs. To skip them is what their window functions do.
syntax::Call WithWindowName(syntax::Call call, const BindContext& context) {
  const std::string name = FoldCase(call.name.text);
  if (call.ignore_nulls && (name == "first" || name == "last") && !context.FindUserFunction(name))
    call.name.text = name + "_value";
  return call;
}

Status CheckWindowModifiers(const syntax::Call& call, const WindowKernel* kernel, Span span) {
  const auto refuse = [&](std::string_view what) {
    return InvalidWindow(span, call.name.text, " does not take ", what);
  };
  if (kernel == nullptr) return call.ignore_nulls ? refuse("IGNORE NULLS") : Status::OK();
  if (call.distinct || call.filter) return refuse("DISTINCT or FILTER");
  return call.order_by.empty() || kernel->takes_order ? Status::OK() : refuse("ORDER BY");
}

// Such a function goes by one key and by no frame. An ORDER BY in the call replaces the window's.
Status OrderForInterpolation(expr::Window* window, std::vector<ExprPtr>* args, Span span) {
  const BoundFunction& function = *window->call.function;
  if (!window->call.order.empty()) {
    args->resize(args->size() - window->order.size());
    window->order = std::exchange(window->call.order, {});
    const auto own_keys = args->begin() + std::ssize(function.argument_types);
    std::rotate(own_keys, own_keys + std::ssize(window->order), args->end());
  }
  if (window->order.size() != 1)
    return InvalidWindow(span, function.name, " needs exactly one ORDER BY key");
  if (CanInterpolate(args->back()->type())) return Status::OK();
  return Error(ErrorCode::kTypeMismatch, function.name,
               " needs an ORDER BY key that is a number or a time, not ",
               args->back()->type().name())
      .At(args->back()->span())
      .ToStatus();
}

// An offset of ROWS or GROUPS.
Result<ExprPtr> AsFrameCount(const ExprPtr& offset, const BindContext& context) {
  if (IsNumeric(offset->type()) || ImplicitCastCost(ArgumentOf(offset), LogicalType::BigInt()))
    return MakeCast(offset, LogicalType::BigInt(), context);
  return Error(ErrorCode::kTypeMismatch, "the frame needs a number here, not ",
               offset->type().name())
      .ToStatus();
}

}  // namespace

Result<ExprPtr> Binder::BindWindow(const syntax::Call& call, const syntax::Node& node) {
  if (!clause_.windows) return NotAllowed("a window function", node.span);
  ASSIGN_OR_RETURN(const syntax::WindowSpec spec, Inherit(*call.over));
  ASSIGN_OR_RETURN(const ExprPtr plain, BindAggregateParts(WithWindowName(call, context()), node));
  expr::Window window{*plain->As<expr::Aggregate>(), call.ignore_nulls, spec.partition_by.size()};
  const WindowKernel* kernel = window.call.function->window.get();
  RETURN_IF_ERROR(CheckWindowModifiers(call, kernel, node.span));
  syntax::NodeList keys = spec.partition_by;
  for (const syntax::SortItem& item : spec.order_by) {
    keys.push_back(item.expr);
    window.order.push_back(item.order(context()));
  }
  Args args = plain->args();
  for (const syntax::NodePtr& key : keys) {
    ASSIGN_OR_RETURN(args.emplace_back(), Bind(key).Map(KeyOf));
    RETURN_IF_ERROR(CheckComparable(args.back()->type(), args.back()->span()));
  }
  const Args without_frame = args;
  if (spec.frame) RETURN_IF_ERROR(BindFrame(*spec.frame, &window, &args));
  if (kernel != nullptr && kernel->interpolates) {
    args = without_frame;
    window.frame = {};
    RETURN_IF_ERROR(OrderForInterpolation(&window, &args, node.span));
  }
  const ExprPtr bound =
      BoundExpr::Make(std::move(window), std::move(args), plain->type(), node.span);
  if (UsesAny(bound, windows_.ids) || UsesAny(bound, unnests_.ids))
    return InvalidWindow(node.span, "a window function cannot hold another, or UNNEST");
  return windows_.Add(bound, bound->type());
}

Status Binder::BindFrame(const syntax::Frame& frame, expr::Window* window, Args* args) {
  using enum FrameBound::Kind;
  const auto start = frame.shape.start.kind, end = frame.shape.end.kind;
  if (start > end || start == kUnboundedFollowing || end == kUnboundedPreceding)
    return InvalidWindow({}, "the frame ends before it starts");
  window->frame = frame.shape;
  const bool by_value = frame.shape.unit == WindowFrame::Unit::kRange;
  Args range;  // The order key, then its value at each bound.
  for (const auto& [bound, node] : {std::pair(&window->frame.start, frame.start_offset),
                                    std::pair(&window->frame.end, frame.end_offset)}) {
    if (node == nullptr) continue;
    // A named window's offset could name that window again.
    const Clause clause = std::exchange(clause_, {"a frame's offset", clause_.aggregates});
    Result<ExprPtr> given = Bind(node);
    clause_ = clause;
    ASSIGN_OR_RETURN(ExprPtr offset, std::move(given));
    if (!by_value) {
      ASSIGN_OR_RETURN(offset, WithSpan(AsFrameCount(offset, context()), node->span));
    }
    const Value* constant = LiteralOf(offset);
    bound->varies = constant == nullptr;
    if (constant != nullptr &&
        (constant->is_null() || ValueText(*constant).starts_with('-') || IsNan(*constant)))
      return InvalidWindow(node->span, "a frame's offset cannot be negative, NaN or NULL");
    if (!by_value) {
      bound->offset = bound->varies ? 0 : constant->As<int64_t>();
      if (bound->varies) args->push_back(offset);
      continue;
    }
    if (window->order.size() != 1)
      return InvalidWindow(node->span, "RANGE with an offset needs exactly one ORDER BY key");
    if (range.empty()) {
      ASSIGN_OR_RETURN(range.emplace_back(), RangeKey(args->back(), context()));
    }
    const bool subtracts = (bound->kind == kPreceding) != window->order[0].descending;
    const bool reaches_out = (bound == &window->frame.start) == (bound->kind == kPreceding);
    const LogicalType key = range[0]->type();
    ASSIGN_OR_RETURN(offset, bound->varies ? VaryingRangeOffset(offset, key, reaches_out, context())
                                           : MakeLiteral(RangeOffset(*constant, key, reaches_out)));
    ASSIGN_OR_RETURN(ExprPtr value,
                     MakeCall(subtracts ? "-" : "+", {range[0], offset}, context(), node->span));
    range.push_back(std::move(value));
  }
  if (range.empty()) return Status::OK();
  ASSIGN_OR_RETURN(range, CastAll(range, CommonType(Map(range, ArgumentOf))));
  args->pop_back();
  Extend(args, range);
  return Status::OK();
}

}  // namespace bowstring
