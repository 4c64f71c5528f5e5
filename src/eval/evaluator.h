// Evaluating bound expressions over batches.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "plan/bound_expr.h"
#include "vector/vector.h"

namespace bowstring {

// Computes a list of expressions, without subqueries, aggregates or windows, over batches whose
// columns are those of `input`. What they have in common is computed once. It remembers work done
// on dictionaries, so each thread needs its own.
class Evaluator {
 public:
  Evaluator(std::span<const ExprPtr> expressions, const SQLSchema& input);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  // A column for each expression, in any encoding.
  Result<Batch> Evaluate(const Batch& input);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// The value of an expression that uses no columns.
Result<Value> EvaluateConstant(const ExprPtr& expression);

}  // namespace bowstring
