#include "eval/steps.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "common/collections.h"
#include "functions/branches.h"
#include "plan/expr_util.h"
#include "runtime/recursion.h"
#include "vector/take.h"

namespace bowstring {
namespace {

int CostOfStep(const BoundExpr& e) {
  if (e.Is<expr::Column>() || e.Is<expr::Literal>()) return 0;
  if (e.is_volatile()) return EvalStep::kCostly;
  if (e.Is<expr::And>() || e.Is<expr::Or>() || e.Is<expr::Not>() || e.Is<expr::IsNull>()) return 1;
  if (e.Is<expr::GetField>()) return 2;
  const auto is_word = [](const ExprPtr& arg) {
    return BranchMerger::Blends(arg->type().physical());
  };
  const bool takes_words = std::ranges::all_of(e.args(), is_word);
  if (e.Is<expr::Comparison>() && IsScalar(e.arg(0)->type().physical())) return takes_words ? 1 : 5;
  if (!takes_words || !BranchMerger::Blends(e.type().physical())) return EvalStep::kCostly;
  if (e.Is<expr::InList>() || e.Is<expr::Case>() || e.Is<expr::Coalesce>()) return 4;
  if (const auto* cast = e.As<expr::Cast>()) return cast->function->can_fail ? 4 : 2;
  const auto* call = e.As<expr::Call>();
  if (call == nullptr || call->function->can_fail || call->function->is_user_defined())
    return EvalStep::kCostly;
  return IsOperatorName(call->function->name) ? 2 : 6;
}

// The results of a CASE, the last for ELSE. Nothing unless all are constants.
std::optional<Vector> ConstantResults(const BoundExpr& e) {
  if (!IsScalar(e.type().physical())) return std::nullopt;
  std::vector<Vector> results;
  for (size_t i = 0; i < e.args().size(); i += 2) {
    const Value* result = LiteralOf(e.arg(std::min(i + 1, e.args().size() - 1)));
    if (result == nullptr) return std::nullopt;
    results.push_back(result->vector());
  }
  return Concatenate(results);
}

// The constants that the conditions of a CASE equate one value with. None if they do anything else.
std::vector<Value> EquatedConstants(const BoundExpr& e) {
  std::vector<Value> constants;
  for (size_t i = 0; i + 1 < e.args().size(); i += 2) {
    const BoundExpr& condition = *e.arg(i);
    const auto* comparison = condition.As<expr::Comparison>();
    if (comparison == nullptr || comparison->op != CompareOp::kEqual ||
        LiteralOf(condition.arg(1)) == nullptr || !condition.arg(0)->Equals(*e.arg(0)->arg(0)))
      return {};
    constants.push_back(*LiteralOf(condition.arg(1)));
  }
  return constants;
}

class StepPlanner {
 public:
  StepPlanner(const SQLSchema& input, std::vector<EvalStep>* steps)
      : input_(input), steps_(*steps) {}

  size_t Add(const ExprPtr& e) {
    if (const auto found = seen_.find(e); found != seen_.end()) {
      ++steps_[found->second].uses;
      return found->second;
    }
    CheckStackDepth();
    // A chain of operators recurses thousands deep, so the step is kept off the stack.
    const std::unique_ptr<EvalStep> step = Begin(e);
    for (const ExprPtr& arg : Prepare(step.get())) step->args.push_back(Add(arg));
    return Finish(step.get());
  }

 private:
  [[gnu::noinline]] std::unique_ptr<EvalStep> Begin(const ExprPtr& e) const {
    auto step = std::make_unique<EvalStep>(EvalStep{.expr = e, .cost = CostOfStep(*e)});
    if (const auto* column = e->As<expr::Column>()) {
      step->column = input_.IndexOf(column->id);
      if (step->column < 0)
        throw Failure(
            Error(ErrorCode::kInternal, "an expression uses a column that its input lacks")
                .ToStatus());
    }
    return step;
  }

  [[gnu::noinline]] size_t Finish(EvalStep* step) {
    for (const size_t arg : step->args) {
      const int column = steps_[arg].column;
      if (column != EvalStep::kNoColumn && column != step->column)
        step->column = step->column == EvalStep::kNoColumn ? column : EvalStep::kSeveralColumns;
    }
    if (step->expr->is_volatile()) step->column = EvalStep::kSeveralColumns;
    steps_.push_back(std::move(*step));
    return seen_[steps_.back().expr] = steps_.size() - 1;
  }

  // Does what serves all batches, and returns the args that are left to compute for each.
  [[gnu::noinline]] static std::span<const ExprPtr> Prepare(EvalStep* step) {
    constexpr size_t kFewestLookedUp = 3;
    const BoundExpr& e = *step->expr;
    const std::span<const ExprPtr> args = e.args();
    if (e.Is<expr::InList>()) {
      step->set = std::make_unique<ValueSet>(
          Map(args.subspan(1), [](const ExprPtr& item) { return *LiteralOf(item); }));
      return args.first(1);
    }
    if (e.Is<expr::Lambda>()) {
      step->lambda = std::make_unique<LambdaEvaluator>(step->expr);
      return step->lambda->inputs();
    }
    if (!e.Is<expr::Case>() || !(step->results = ConstantResults(e))) return args;
    if (const std::vector<Value> keys = EquatedConstants(e); keys.size() >= kFewestLookedUp) {
      step->set = std::make_unique<ValueSet>(keys);
      return std::span(e.arg(0)->args()).first(1);
    }
    if (BranchMerger::Blends(e.type().physical())) step->results.reset();
    return args;
  }

  const SQLSchema& input_;
  std::vector<EvalStep>& steps_;
  std::unordered_map<ExprPtr, size_t, ExprHash, ExprEqual> seen_;
};

}  // namespace

std::vector<size_t> PlanSteps(std::span<const ExprPtr> expressions, const SQLSchema& input,
                              std::vector<EvalStep>* steps) {
  StepPlanner planner(input, steps);
  std::vector<size_t> roots = Map(expressions, [&](const ExprPtr& e) { return planner.Add(e); });
  // TRY computes its arg again for fewer and fewer rows, and need not repeat what has succeeded.
  for (const EvalStep& step : std::views::reverse(*steps)) {
    if (!step.is_kept && !step.expr->Is<expr::Try>()) continue;
    for (const size_t arg : step.args) (*steps)[arg].is_kept = true;
  }
  for (EvalStep& step : *steps) {
    step.is_kept |= step.uses > 1 || step.expr->is_volatile();
    step.shares_work =
        (step.uses > 1 && step.cost > 0) ||
        std::ranges::any_of(step.args, [&](size_t arg) { return (*steps)[arg].shares_work; });
  }
  return roots;
}

}  // namespace bowstring
