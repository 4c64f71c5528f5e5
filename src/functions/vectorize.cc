#include "functions/vectorize.h"

#include <stdexcept>

namespace bowstring {
namespace {

class FunctionKernel : public ScalarKernel {
 public:
  explicit FunctionKernel(VectorFunction function) : function_(std::move(function)) {}

  Result<Vector> Evaluate(std::span<const Vector> arguments, size_t size) const override {
    const FunctionMemoryScope scope;
    return function_(arguments, size);
  }

 private:
  VectorFunction function_;
};

}  // namespace

BoundFunction MakeScalar(std::vector<LogicalType> arguments, LogicalType result, Nulls nulls,
                         VectorFunction function) {
  BoundFunction bound(std::move(arguments), std::move(result));
  bound.propagates_null = nulls == Nulls::kPropagate;
  bound.scalar = std::make_shared<FunctionKernel>(std::move(function));
  return bound;
}

void CheckElementCount(size_t count) {
  if (count >= kNoRow) throw std::length_error("a batch's lists have more than 4 billion elements");
}

Status Overflow(std::string_view type_name) {
  return Error(ErrorCode::kOutOfRange, "the result is out of range for ", type_name).ToStatus();
}

}  // namespace bowstring
