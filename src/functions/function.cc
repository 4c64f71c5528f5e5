#include "functions/function.h"

namespace bowstring {

BoundFunction::BoundFunction(std::vector<LogicalType> arguments, LogicalType result)
    : argument_types(std::move(arguments)), result_type(std::move(result)) {}

BoundFunction::BoundFunction(const BoundFunction& other) = default;
BoundFunction::BoundFunction(BoundFunction&& other) noexcept = default;
BoundFunction& BoundFunction::operator=(const BoundFunction& other) = default;
BoundFunction& BoundFunction::operator=(BoundFunction&& other) noexcept = default;
BoundFunction::~BoundFunction() = default;

BoundFunction BoundFunction::Typed(std::vector<LogicalType> arguments, LogicalType result) && {
  argument_types = std::move(arguments);
  result_type = std::move(result);
  return std::move(*this);
}

BoundFunction BoundFunction::RarelyFailing() && {
  can_fail = false;
  return std::move(*this);
}

}  // namespace bowstring
