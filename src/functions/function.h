// What the planner and the executor know of functions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/error.h"
#include "vector/value.h"
#include "vector/vector.h"

namespace bowstring {

class AggregateKernel;
class WindowKernel;

// A scalar function for fixed argument types. Shared between threads.
class ScalarKernel {
 public:
  virtual ~ScalarKernel() = default;

  // Each argument has `size` rows, at least one, and is flat or constant. The result has `size`
  // rows, in any encoding. The slot of a NULL must raise no error.
  virtual Result<Vector> Evaluate(std::span<const Vector> arguments, size_t size) const = 0;
};

enum class FunctionKind : uint8_t { kScalar, kAggregate, kWindow };

// A function with its overload chosen. Exactly one kernel is set.
struct BoundFunction {
  // The canonical name in lower case; for an operator, its symbol. Calls with the same name,
  // arguments and result type are the same computation.
  std::string name;
  // The caller casts each argument to its type here.
  std::vector<TypePtr> argument_types;
  TypePtr result_type;
  // Whether any NULL argument makes the result NULL.
  bool propagates_null = true;
  // Whether everyday values raise an error, as a divisor of zero does, so that the optimizer must
  // not show it rows that a join rules out. Overflow alone does not count.
  bool can_fail = false;
  // Whether equal arguments can give different results, as with random().
  bool is_volatile = false;

  std::shared_ptr<const ScalarKernel> scalar;
  std::shared_ptr<const AggregateKernel> aggregate;
  std::shared_ptr<const WindowKernel> window;

  // The same kernel under other SQL types that are held alike.
  BoundFunction Typed(std::vector<TypePtr> arguments, TypePtr result) && {
    argument_types = std::move(arguments);
    result_type = std::move(result);
    return std::move(*this);
  }
  BoundFunction RarelyFailing() && {
    can_fail = false;
    return std::move(*this);
  }
};

using FunctionPtr = std::shared_ptr<const BoundFunction>;

// An argument as the binder sees it.
struct Argument {
  TypePtr type;
  // Set for a literal, which adapts to its neighbours: '2020-01-01' beside a date is a date.
  std::optional<Value> literal;
};

// What functions may know of the statement.
struct BindContext {
  std::string time_zone = "UTC";
  // Microseconds since the epoch, so that now() is the same throughout a statement.
  int64_t statement_time = 0;
};

// Nothing if no function has this name. Names match in any case.
std::optional<FunctionKind> FindFunction(std::string_view name);

// The error for a name that no function has.
Status UnknownFunction(std::string_view name);

// Fails with unknown_function or type_mismatch, without a span. Operators are functions named
// "+", "-" (with one argument or two), "*", "/", "%", "||", "like" and "ilike"; count(*) is
// "count" with no arguments.
Result<FunctionPtr> BindFunction(std::string_view name, std::span<const Argument> arguments,
                                 const BindContext& context);

}  // namespace bowstring
