#include "plan/lambda.h"

#include <functional>
#include <unordered_map>

#include "common/collections.h"
#include "plan/expr_util.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// Replaces leaves, except in the body of a lambda of `level`, whose own parameters hide the outer
// ones. A node that is used twice stays one node, as it may be volatile.
class LeafReplacer {
 public:
  LeafReplacer(int level, std::function<ExprPtr(const ExprPtr&)> replace)
      : level_(level), replace_(std::move(replace)) {}

  ExprPtr Apply(const ExprPtr& e) {
    if (e->args().empty()) return replace_(e);
    if (const auto found = done_.find(e); found != done_.end()) return found->second;
    CheckStackDepth();
    const auto* lambda = e->As<expr::Lambda>();
    const bool hides = lambda != nullptr && lambda->level == level_;
    std::vector<ExprPtr> args = e->args();
    for (size_t i = 0; i < args.size() - (hides ? 1 : 0); ++i) args[i] = Apply(args[i]);
    ExprPtr replaced = e;
    if (args != e->args()) replaced = e->WithArgs(std::move(args));
    return done_[e] = std::move(replaced);
  }

 private:
  int level_;
  std::function<ExprPtr(const ExprPtr&)> replace_;
  std::unordered_map<ExprPtr, ExprPtr> done_;
};

}  // namespace

std::vector<LogicalType> ParameterTypes(expr::Lambda::Kind kind, const LogicalType& list,
                                        const LogicalType& result) {
  std::vector types = {list.element(), LogicalType::BigInt()};
  if (kind == expr::Lambda::Kind::kReduce) types.insert(types.begin(), result);
  return types;
}

ExprPtr Close(expr::Lambda::Kind kind, std::vector<ExprPtr> inputs, const OpenLambda& lambda,
              LogicalType result, Span span) {
  int level = 1;
  VisitExpr(lambda.body, [&](const ExprPtr& e) {
    const auto* inner = e->As<expr::Lambda>();
    if (inner != nullptr) level = std::max(level, inner->level + 1);
    return true;
  });
  const SQLSchema parameters(lambda.parameters);
  LeafReplacer replacer(level, [&](const ExprPtr& leaf) {
    const auto* column = leaf->As<expr::Column>();
    const int index = column != nullptr ? parameters.IndexOf(column->id) : -1;
    return index < 0 ? leaf : BoundExpr::Make(expr::Parameter{level, index}, {}, leaf->type());
  });
  inputs.push_back(replacer.Apply(lambda.body));
  return BoundExpr::Make(expr::Lambda{kind, level}, std::move(inputs), std::move(result), span);
}

OpenLambda Open(const BoundExpr& lambda) {
  const expr::Lambda& own = *lambda.As<expr::Lambda>();
  OpenLambda open{Map(ParameterTypes(own.kind, lambda.arg(0)->type(), lambda.type()),
                      [](const LogicalType& type) { return SQLField::Unnamed(type); })};
  LeafReplacer replacer(own.level, [&](const ExprPtr& leaf) {
    const auto* parameter = leaf->As<expr::Parameter>();
    const bool is_own = parameter != nullptr && parameter->level == own.level;
    return is_own ? MakeColumn(open.parameters[parameter->index]) : leaf;
  });
  open.body = replacer.Apply(lambda.args().back());
  return open;
}

std::string_view FunctionOf(expr::Lambda::Kind kind) {
  if (kind == expr::Lambda::Kind::kTransform) return "list_transform";
  return kind == expr::Lambda::Kind::kFilter ? "list_filter" : "list_reduce";
}

}  // namespace bowstring
