// What the planner and the executor know of functions.
#pragma once

#include <cstdint>
#include <map>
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
struct BindData;
struct SessionState;

// A scalar function for fixed argument types. Shared between threads.
class ScalarKernel {
 public:
  virtual ~ScalarKernel() = default;

  // Each argument has `size` rows, at least one, and is flat or constant. The result has `size`
  // rows, in any encoding. The slot of a NULL must raise no error.
  virtual Result<Vector> Evaluate(std::span<const Vector> arguments, size_t size) const = 0;
};

enum class FunctionKind : uint8_t { kScalar, kAggregate, kWindow };

// The built-in functions that a rule rewrites for what they mean. A fact that several functions
// could share is a property of BoundFunction or AggregateKernel instead.
enum class FunctionId : uint8_t {
  kOther,
  kLike,
  kMode,
  kCount,
  kMin,
  kMax,
  // Of a document and perhaps a constant path: the one value there, and any other answer.
  kJsonExtract,
  kJsonQuery,
};

// A function with its overload chosen. Exactly one kernel is set.
struct BoundFunction {
  BoundFunction(std::vector<LogicalType> arguments, LogicalType result);
  // Not inline: hundreds of overloads are made, and each would repeat this code.
  BoundFunction(const BoundFunction& other);
  BoundFunction(BoundFunction&& other) noexcept;
  BoundFunction& operator=(const BoundFunction& other);
  BoundFunction& operator=(BoundFunction&& other) noexcept;
  ~BoundFunction();

  // For plans and messages: the canonical name in lower case, or an operator's symbol.
  std::string name;
  // The caller casts each argument to its type here.
  std::vector<LogicalType> argument_types;
  LogicalType result_type;
  // Whether any NULL argument makes the result NULL.
  bool propagates_null = true;
  // Whether everyday values raise an error, as a divisor of zero does, so that the optimizer must
  // not show it rows that a join rules out. Overflow alone does not count.
  bool can_fail = false;
  // Whether equal arguments can give different results, as with random().
  bool is_volatile = false;
  FunctionId id = FunctionId::kOther;

  std::shared_ptr<const ScalarKernel> scalar;
  std::shared_ptr<const AggregateKernel> aggregate;
  std::shared_ptr<const WindowKernel> window;

  // Null only until WithBindData has made a FunctionPtr of this.
  std::shared_ptr<const BindData> bind_data;

  bool is_user_defined() const;
  // Whether calls of both, with the same arguments and result type, are the same computation.
  bool IsSameAs(const BoundFunction& other) const;

  // The same kernel under other SQL types that are held alike.
  BoundFunction Typed(std::vector<LogicalType> arguments, LogicalType result) &&;
  BoundFunction RarelyFailing() &&;
};

using FunctionPtr = std::shared_ptr<const BoundFunction>;

// An argument as the binder sees it.
struct Argument {
  LogicalType type;
  // Set for a literal, which adapts to its neighbours: '2020-01-01' beside a date is a date.
  std::optional<Value> literal;
};

// The signatures of one of the program's functions: at least one, and all scalar or all aggregates.
using Overloads = std::vector<FunctionPtr>;

// By their case-folded names.
using UserFunctions = std::map<std::string, Overloads>;

// What functions may know of the statement.
struct BindContext {
  std::string time_zone = "UTC";
  // Microseconds since the epoch, so that now() is the same throughout a statement.
  int64_t statement_time = 0;
  // May be null. They hide the built-in ones.
  std::shared_ptr<const UserFunctions> user_functions{};
  // May be null.
  std::shared_ptr<const SessionState> session_state{};

  // Without a session, one with the default settings.
  const SessionState& session() const;
  // Null if there is none.
  const Overloads* FindUserFunction(std::string_view name) const;
};

bool IsOperatorName(std::string_view name);

// Nothing if no function has this name. Names match in any case.
std::optional<FunctionKind> FindFunction(std::string_view name, const BindContext& context);

// The error for a name that no function has.
Status UnknownFunction(std::string_view name, const BindContext& context, Span span = {});

// Fails with unknown_function or type_mismatch, without a span. Operators are functions named
// "+", "-" (with one argument or two), "*", "/", "%", "||", "like" and "ilike"; count(*) is
// "count" with no arguments.
Result<FunctionPtr> BindFunction(std::string_view name, std::span<const Argument> arguments,
                                 const BindContext& context);

}  // namespace bowstring
