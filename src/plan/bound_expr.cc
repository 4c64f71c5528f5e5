#include "plan/bound_expr.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "runtime/recursion.h"
#include "vector/hash.h"

namespace bowstring {
namespace {

using namespace expr;

uint64_t HashPayload(const BoundExpr::Payload& payload) {
  const auto name = [](const FunctionPtr& f) { return HashBytes(f->name.data(), f->name.size()); };
  return std::visit(Overloaded{
                        [](const Column& e) { return static_cast<uint64_t>(e.id); },
                        [](const Literal& e) { return e.value.Hash(); },
                        [&](const expr::Call& e) { return name(e.function); },
                        [&](const Aggregate& e) { return name(e.function); },
                        [](const GetField& e) { return static_cast<uint64_t>(e.index); },
                        [](const Comparison& e) { return static_cast<uint64_t>(e.op); },
                        [](const auto&) { return uint64_t{0}; },
                    },
                    payload);
}

// Two calls of a volatile function are never the same computation.
bool Same(const expr::Call& a, const expr::Call& b) {
  return a.function->IsSameAs(*b.function) && !a.function->is_volatile;
}
bool Same(const Column& a, const Column& b) { return a.id == b.id; }
bool Same(const Literal& a, const Literal& b) { return a.value.IsIdenticalTo(b.value); }
bool Same(const Cast& a, const Cast& b) { return a.function->IsSameAs(*b.function); }
bool Same(const GetField& a, const GetField& b) { return a.index == b.index; }
bool Same(const Comparison& a, const Comparison& b) { return a.op == b.op; }
bool Same(const Lambda& a, const Lambda& b) { return a == b; }
bool Same(const Parameter& a, const Parameter& b) { return a == b; }
bool Same(const Aggregate& a, const Aggregate& b) { return a == b; }
bool Same(const Subquery& a, const Subquery& b) {
  return a.kind == b.kind && a.op == b.op && a.plan == b.plan;
}
bool Same(const expr::Window& a, const expr::Window& b) {
  return a.call == b.call && a.ignore_nulls == b.ignore_nulls &&
         a.partition_count == b.partition_count && a.order == b.order && a.frame == b.frame;
}
template <typename T>
  requires std::is_empty_v<T>
bool Same(const T&, const T&) {
  return true;
}

}  // namespace

bool Aggregate::operator==(const Aggregate& other) const {
  return function->IsSameAs(*other.function) && distinct == other.distinct &&
         has_filter == other.has_filter && order == other.order;
}

BoundExpr::Payload::Payload(const Payload& other) = default;
BoundExpr::Payload::Payload(Payload&& other) noexcept = default;
BoundExpr::Payload::~Payload() = default;

BoundExpr::BoundExpr(Payload payload, std::vector<ExprPtr> args, LogicalType type, Span span)
    : payload_(std::move(payload)),
      args_(std::move(args)),
      type_(std::move(type)),
      span_(span),
      hash_(HashWord(HashPayload(payload_)) + payload_.index()),
      has_subquery_(Is<Subquery>()) {
  if (const auto* call = As<expr::Call>()) {
    can_fail_ = call->function->can_fail;
    is_volatile_ = call->function->is_volatile;
  }
  if (const auto* cast = As<Cast>()) can_fail_ = cast->function->can_fail;
  // Without an initial value, an empty list is an error.
  if (const auto* lambda = As<Lambda>())
    can_fail_ = lambda->kind == Lambda::Kind::kReduce && args_.size() == 2;
  for (const ExprPtr& arg : args_) {
    node_count_ += arg->node_count_;
    depth_ = std::max(depth_, arg->depth_ + 1);
    // Mixed again, or the levels of f(f(f(x))) would cancel each other.
    hash_ = HashWord(CombineHashes(hash_, arg->hash_));
    can_fail_ |= arg->can_fail_;
    is_volatile_ |= arg->is_volatile_;
    has_subquery_ |= arg->has_subquery_;
  }
}

ExprPtr BoundExpr::Make(Payload payload, std::vector<ExprPtr> args, LogicalType type, Span span) {
  return MakeTreeNode<BoundExpr>(
      BoundExpr(std::move(payload), std::move(args), std::move(type), span));
}

ExprPtr BoundExpr::WithArgs(std::vector<ExprPtr> args) const {
  return Make(payload_, std::move(args), type_, span_);
}

bool BoundExpr::Equals(const BoundExpr& other) const {
  if (this == &other) return true;
  if (hash_ != other.hash_ || payload_.index() != other.payload_.index()) return false;
  CheckStackDepth();
  return std::visit([&]<typename T>(const T& own) { return Same(own, *other.As<T>()); },
                    payload_) &&
         type_ == other.type_ && std::ranges::equal(args_, other.args_, ExprEqual());
}

CallParts PartsOf(const BoundExpr& call) {
  const auto* window = call.As<expr::Window>();
  const Aggregate& aggregate = window != nullptr ? window->call : *call.As<Aggregate>();
  std::span<const ExprPtr> rest = call.args();
  const auto take = [&](size_t count) {
    return std::exchange(rest, rest.subspan(count)).first(count);
  };
  CallParts parts;
  parts.arguments = take(aggregate.function->argument_types.size());
  if (aggregate.has_filter) parts.filter = take(1)[0];
  parts.argument_order = take(aggregate.order.size());
  if (window == nullptr) return parts;
  parts.partition_by = take(window->partition_count);
  parts.order_by = take(window->order.size());
  const auto has_arg = [&](const FrameBound& bound) {
    return window->frame.unit == WindowFrame::Unit::kRange ? bound.has_offset() : bound.varies;
  };
  if (has_arg(window->frame.start)) parts.frame_start = take(1)[0];
  if (has_arg(window->frame.end)) parts.frame_end = take(1)[0];
  return parts;
}

}  // namespace bowstring
