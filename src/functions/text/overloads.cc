#include "functions/text/overloads.h"

#include "functions/vectorize.h"

namespace bowstring {

std::vector<BoundFunction> WithDefaults(const BoundFunction& function,
                                        const std::vector<Value>& defaults) {
  std::vector overloads = {function};
  for (size_t missing = 1; missing <= defaults.size(); ++missing) {
    BoundFunction& shorter = overloads.emplace_back(MakeScalar(
        {function.argument_types.begin(), function.argument_types.end() - missing},
        function.result_type, function.propagates_null ? Nulls::kPropagate : Nulls::kHandled,
        [kernel = function.scalar, defaults, missing](std::span<const Vector> given, size_t size) {
          std::vector<Vector> all(given.begin(), given.end());
          for (const Value& value : std::span(defaults).last(missing))
            all.push_back(value.Repeat(size));
          return kernel->Evaluate(all, size);
        }));
    shorter.can_fail = function.can_fail;
  }
  return overloads;
}

FunctionBinder OfTextOrBlob(std::vector<BoundFunction> of_text,
                            std::vector<BoundFunction> of_blob) {
  return [of_text = std::move(of_text), of_blob = std::move(of_blob)](const CallSite& call) {
    return call.Choose(call.size() > 0 && call.type(0).id() == TypeId::kBlob ? of_blob : of_text);
  };
}

BoundFunction OfBlob(BoundFunction function) {
  function.argument_types[0] = LogicalType(TypeId::kBlob);
  return function;
}

BoundFunction GivingBlob(BoundFunction function) {
  function.result_type = LogicalType(TypeId::kBlob);
  return function;
}

}  // namespace bowstring
