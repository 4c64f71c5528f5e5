#include "functions/temporal/time_calls.h"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "common/collections.h"
#include "common/identifier.h"
#include "functions/adapters.h"
#include "functions/coercion.h"
#include "vector/take.h"

namespace bowstring {
namespace {

template <typename T>
std::vector<T> Without(std::span<const T> items, size_t index) {
  std::vector<T> rest(items.begin(), items.end());
  rest.erase(rest.begin() + index);
  return rest;
}

// A mismatch is reported with all of the call's arguments.
Result<BoundFunction> BindRest(const CallSite& call, size_t index, std::string_view name,
                               NamedBinder bind) {
  const std::vector<Argument> others = Without(call.arguments, index);
  Result<BoundFunction> bound = bind({call.name, others, call.context, call.signature}, name);
  if (!bound.ok() && Diagnostic::From(bound.status()).code == ErrorCode::kTypeMismatch)
    return call.Mismatch();
  return bound;
}

// The kernel for a name that is a column. It takes the rows of one name at a time.
struct KernelByName {
  std::string_view function;
  std::string_view signature;
  BindContext context;
  std::vector<LogicalType> types;
  LogicalType result;
  size_t index;
  NamedBinder bind;

  Result<BoundFunction> BindFor(Text name) const {
    const auto arguments = Map(types, [](const LogicalType& type) { return Argument{type}; });
    const Result<BoundFunction> bound =
        BindRest({function, arguments, context, signature}, index, name, bind);
    // The types have been accepted, so the fault is the name's.
    if (!bound.ok() && Diagnostic::From(bound.status()).code == ErrorCode::kTypeMismatch) {
      return Error(ErrorCode::kInvalidArgument, function, " does not take ", QuoteString(name),
                   " for a value of type ", types[index == 0 ? 1 : 0].name())
          .ToStatus();
    }
    RETURN_IF_ERROR(bound);
    const BoundFunction& own = *bound;
    if (own.result_type == result)
      return WithCasts(own, Without<LogicalType>(types, index), result, context);
    return Error(ErrorCode::kInvalidArgument, function, " takes ", QuoteString(name),
                 " only as a constant")
        .Detail("it gives a ", own.result_type.name(), " where others give a ", result.name())
        .ToStatus();
  }

  Result<Vector> operator()(std::span<const Vector> arguments, size_t size) const {
    std::map<Text, std::vector<RowIndex>> groups;
    for (RowIndex row = 0; row < size; ++row) {
      if (std::ranges::none_of(arguments, [&](const Vector& v) { return v.IsNull(row); }))
        groups[arguments[index].At<StringRef>(row).view()].push_back(row);
    }
    if (groups.empty()) return Vector::Nulls(result, size);
    std::vector<Vector> parts;
    std::vector<RowIndex> places(size, kNoRow);
    RowIndex next = 0;
    for (const auto& [name, rows] : groups) {
      ASSIGN_OR_RETURN(const BoundFunction own, BindFor(name));
      std::vector<Vector> inputs = Without(arguments, index);
      for (Vector& input : inputs) input = Take(input, rows);
      ASSIGN_OR_RETURN(parts.emplace_back(), own.scalar->Evaluate(inputs, rows.size()));
      for (const RowIndex row : rows) places[row] = next++;
    }
    return TakeOrNull(Concatenate(parts), places);
  }
};

}  // namespace

LogicalType InstantType(const BindContext& context) {
  return LogicalType::Timestamp(TimeUnit::MICRO, context.time_zone);
}

LogicalType TimeTypeOf(const CallSite& call) {
  const auto zoned = std::ranges::find_if(call.arguments, HasTimeZone, &Argument::type);
  if (zoned == call.arguments.end()) return LogicalType::Timestamp();
  return LogicalType::Timestamp(TimeUnit::MICRO, zoned->type.zone());
}

LogicalType ExactTimeTypeOf(const CallSite& call) {
  const bool is_finer = std::ranges::any_of(call.arguments, [](const Argument& a) {
    return IsTimestamp(a.type) && a.type.unit() == TimeUnit::NANO;
  });
  const LogicalType type = TimeTypeOf(call);
  return LogicalType::Timestamp(is_finer ? TimeUnit::NANO : TimeUnit::MICRO, type.zone());
}

LogicalType TicksTypeOf(const CallSite& call) {
  std::optional<TimeUnit> unit;
  for (const Argument& argument : call.arguments) {
    if (argument.type.id() == TypeId::kTime)
      unit = std::max(unit.value_or(TimeUnit::MICRO), argument.type.unit());
  }
  return unit ? LogicalType::Time(*unit) : ExactTimeTypeOf(call);
}

Result<BoundFunction> BindNamed(const CallSite& call, size_t index, std::string_view model,
                                NamedBinder bind) {
  const LogicalType text = LogicalType::Varchar();
  if (index >= call.size() || !ImplicitCastCost(call.arguments[index], text))
    return call.Mismatch();
  const std::optional<Value>& literal = call.arguments[index].literal;
  const bool is_constant = literal && !literal->is_null();
  Value name = Value::String(model);
  if (is_constant) {
    ASSIGN_OR_RETURN(name, call.Constant(index, text));
  }
  ASSIGN_OR_RETURN(const BoundFunction rest, BindRest(call, index, name.text(), bind));
  std::vector types = rest.argument_types;
  types.insert(types.begin() + index, text);
  if (is_constant) {
    BoundFunction named =
        MakeScalar(types, rest.result_type, Nulls::kPropagate,
                   [index, kernel = rest.scalar](std::span<const Vector> all, size_t size) {
                     return index == 0 ? kernel->Evaluate(all.subspan(1), size)
                                       : kernel->Evaluate(Without(all, index), size);
                   });
    named.can_fail = rest.can_fail;
    return named;
  }
  // Another name may need what the model's casts would drop, such as a time zone.
  for (size_t i = 0; i < types.size(); ++i) {
    if (i != index && !IsNull(call.type(i)) && !IsText(call.type(i))) types[i] = call.type(i);
  }
  BoundFunction function = MakeScalar(
      types, rest.result_type, Nulls::kPropagate,
      KernelByName{call.name, call.signature, call.context, types, rest.result_type, index, bind});
  function.can_fail = true;
  return function;
}

}  // namespace bowstring
