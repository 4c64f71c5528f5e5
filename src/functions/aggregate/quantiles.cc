#include "functions/aggregate/quantiles.h"

#include <algorithm>
#include <array>

#include "functions/vectorize.h"
#include "types/rounding.h"

namespace bowstring {

Result<Quantiles> Quantiles::Of(const CallSite& call, Method method, const LogicalType& type) {
  Quantiles all;
  all.method_ = method;
  all.type_ = type;
  if (call.size() < 2 || call.type(1).id() != TypeId::kList) {
    ASSIGN_OR_RETURN(all.fractions_.emplace_back(), Quantile::Of(call));
    return all;
  }
  ASSIGN_OR_RETURN(const Value list, call.Constant(1, call.type(1)));
  const ListRef items = list.As<ListRef>();
  const LogicalType& element = list.type().element();
  for (uint32_t i = 0; i < items.size; ++i) {
    const Value item = Value::FromRow(element, list.vector().children()[0], items.offset + i);
    const std::array arguments = {call.arguments[0], Argument{element, item}};
    ASSIGN_OR_RETURN(all.fractions_.emplace_back(),
                     Quantile::Of({call.name, arguments, call.context, call.signature}));
  }
  all.list_size_ = items.size;
  if (all.fractions_.empty()) all.fractions_.emplace_back();
  if (std::ranges::none_of(all.fractions_, &Quantile::is_descending)) return all;
  for (Quantile& fraction : all.fractions_) {
    if (fraction.is_descending()) continue;
    if (!fraction.is_zero()) {
      return Error(ErrorCode::kInvalidArgument, "the quantiles of a list must have the same sign")
          .ToStatus();
    }
    fraction = fraction.Reversed();
  }
  return all;
}

Quantiles Quantiles::Reversed() const {
  Quantiles reversed = *this;
  for (Quantile& fraction : reversed.fractions_) fraction = fraction.Reversed();
  return reversed;
}

LogicalType Quantiles::result_type() const {
  const LogicalType one =
      method_ == Method::kContinuous && IsNumeric(type_) ? LogicalType::Double() : type_;
  return list_size_ ? LogicalType::List(one) : one;
}

size_t Quantiles::PositionOf(const Quantile& fraction, size_t count) const {
  if (method_ == Method::kLower) return fraction.Lower(count);
  if (method_ == Method::kHigher) return fraction.Higher(count);
  return method_ == Method::kNearest ? fraction.Nearest(count) : fraction.Discrete(count);
}

void Quantiles::Locate(size_t count, std::vector<size_t>* positions,
                       std::vector<Int128>* weights) const {
  positions->clear();
  CountStep(fractions_.size());
  if (method_ != Method::kContinuous) {
    for (size_t i = 0; count > 0 && i < fractions_.size(); ++i)
      positions->push_back(PositionOf(fractions_[i], count));
    return;
  }
  CheckGrowth(*weights, fractions_.size());
  for (const Quantile& fraction : fractions_) {
    const Quantile::Place place = count > 0 ? fraction.Continuous(count) : Quantile::Place();
    weights->push_back(place.weight);
    if (count == 0) continue;
    positions->push_back(place.below);
    positions->push_back(place.below + (place.weight == 0 ? 0 : 1));
  }
}

Vector Quantiles::Finish(const Vector& picked, std::span<const Int128> weights) const {
  Vector values = method_ == Method::kContinuous ? Interpolate(picked, weights) : picked;
  if (!list_size_) return values;
  CheckElementCount(values.size());
  Vector lists = Vector::Uninitialized(PhysicalType::kList, values.size() / fractions_.size());
  for (size_t group = 0; group < lists.size(); ++group) {
    const auto first = static_cast<uint32_t>(group * fractions_.size());
    lists.mutable_values<ListRef>()[group] = {first, values.IsNull(first) ? 0 : *list_size_};
    if (values.IsNull(first)) lists.SetNull(group);
  }
  return Vector::List(std::move(lists), std::move(values));
}

Vector Quantiles::Interpolate(const Vector& pairs, std::span<const Int128> weights) const {
  const bool is_number = IsNumeric(type_);
  const Int128 unit = PowerOfTen(type_.scale());
  const auto integer_at = [&](size_t row) {
    return pairs.type() == PhysicalType::kInt64 ? pairs.At<int64_t>(row) : pairs.At<Int128>(row);
  };
  Vector results =
      Vector::Allocate(is_number ? PhysicalType::kDouble : pairs.type(), weights.size());
  for (size_t i = 0, next = 0; i < weights.size(); ++i) {
    CountStep();
    const Quantile& fraction = fractions_[next];
    if (++next == fractions_.size()) next = 0;
    const size_t below = 2 * i, above = below + 1;
    if (pairs.IsNull(below)) {
      results.SetNull(i);
    } else if (pairs.type() == PhysicalType::kDouble) {
      results.mutable_values<double>()[i] =
          fraction.Interpolate(weights[i], pairs.At<double>(below), pairs.At<double>(above));
    } else if (pairs.type() == PhysicalType::kInterval) {
      const std::optional<Interval> interval =
          fraction.Interpolate(weights[i], pairs.At<Interval>(below), pairs.At<Interval>(above));
      if (!interval) throw Failure(Overflow("INTERVAL"));
      results.mutable_values<Interval>()[i] = *interval;
    } else if (is_number) {
      results.mutable_values<double>()[i] =
          fraction.Interpolate(weights[i], integer_at(below), integer_at(above), unit);
    } else {
      results.mutable_values<int64_t>()[i] =
          fraction.InterpolateTicks(weights[i], pairs.At<int64_t>(below), pairs.At<int64_t>(above));
    }
  }
  return results;
}

}  // namespace bowstring
