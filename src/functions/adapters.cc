#include "functions/adapters.h"

#include <array>
#include <span>
#include <utility>

#include "functions/cast.h"
#include "functions/vectorize.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// Null if the types are the same.
Result<FunctionPtr> CastIfNeeded(const LogicalType& from, const LogicalType& to,
                                 const BindContext& context) {
  if (from == to) return FunctionPtr();
  return BindCast(from, to, CastMode::kStrict, context);
}

Result<Vector> ApplyCast(const FunctionPtr& cast, const Vector& values) {
  if (cast == nullptr) return values;
  const Vector flat = Flatten(values);
  return cast->scalar->Evaluate({&flat, 1}, flat.size()).Map(Flatten);
}

}  // namespace

Result<BoundFunction> WithCasts(const BoundFunction& function, std::vector<LogicalType> arguments,
                                const LogicalType& result, const BindContext& context) {
  std::vector<FunctionPtr> casts(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) {
    ASSIGN_OR_RETURN(casts[i], CastIfNeeded(arguments[i], function.argument_types[i], context));
  }
  ASSIGN_OR_RETURN(casts.back(), CastIfNeeded(function.result_type, result, context));
  BoundFunction whole = MakeScalar(
      std::move(arguments), result, function.propagates_null ? Nulls::kPropagate : Nulls::kHandled,
      [casts, kernel = function.scalar](std::span<const Vector> given,
                                        size_t size) -> Result<Vector> {
        std::vector<Vector> inputs(given.size());
        for (size_t i = 0; i < given.size(); ++i) {
          ASSIGN_OR_RETURN(inputs[i], ApplyCast(casts[i], given[i]));
        }
        ASSIGN_OR_RETURN(const Vector output, kernel->Evaluate(inputs, size));
        return ApplyCast(casts.back(), output);
      });
  whole.can_fail = function.can_fail;
  for (const FunctionPtr& cast : casts) whole.can_fail |= cast != nullptr && cast->can_fail;
  return whole;
}

BoundFunction Commuted(const BoundFunction& function) {
  BoundFunction commuted =
      MakeScalar({function.argument_types[1], function.argument_types[0]}, function.result_type,
                 function.propagates_null ? Nulls::kPropagate : Nulls::kHandled,
                 [kernel = function.scalar](std::span<const Vector> arguments, size_t size) {
                   return kernel->Evaluate(std::array{arguments[1], arguments[0]}, size);
                 });
  commuted.can_fail = function.can_fail;
  return commuted;
}

}  // namespace bowstring
