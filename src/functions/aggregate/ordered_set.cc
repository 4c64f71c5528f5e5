// Aggregates of a group's values in sorted order: the quantiles and the mode.
#include <algorithm>

#include "common/collections.h"
#include "functions/aggregate/distinct_rows.h"
#include "functions/aggregate/quantile.h"
#include "functions/aggregate/quantile_sketch.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "runtime/steps.h"
#include "types/coercion.h"
#include "types/rounding.h"
#include "vector/compare.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// `kernel_of` takes whether the values are in descending order.
BoundFunction OrderedSet(const CallSite& call, const LogicalType& value, LogicalType result,
                         const std::function<AggregateKernel(bool)>& kernel_of) {
  AggregateKernel kernel = kernel_of(false);
  kernel.is_ordered_set = true;
  kernel.with_order = [descending = kernel_of(true)](const AggregateModifiers&) {
    return descending;
  };
  // The fraction is left as it is, so that the call is written back with all its digits.
  std::vector types = Map(call.arguments, [](const Argument& a) { return a.type; });
  types[0] = value;
  return MakeAggregate(std::move(types), std::move(result), std::move(kernel));
}

// `count` is the number of arguments: the values, and perhaps the fraction.
Result<Quantile> QuantileOf(const CallSite& call, size_t count) {
  if (call.size() != count || !IsComparable(call.type(0))) return call.Mismatch();
  return Quantile::Of(call);
}

Vector DiscreteQuantiles(const Quantile& quantile, const GroupedRows& grouped) {
  const Vector& values = grouped.columns[0];
  return TakeOrNull(values, Map(grouped.groups, [&](ListRef group) {
                      std::vector<RowIndex> rows = RowsWithValues(values, group);
                      if (rows.empty()) return kNoRow;
                      const auto nth =
                          rows.begin() + static_cast<ptrdiff_t>(quantile.Discrete(rows.size()));
                      std::nth_element(rows.begin(), nth, rows.end(), [&](RowIndex a, RowIndex b) {
                        CountStep();
                        return CompareRows(values, a, values, b) < 0;
                      });
                      return *nth;
                    }));
}

BoundFunction DiscreteQuantile(const CallSite& call, const Quantile& ascending,
                               bool is_approximate) {
  const LogicalType& type = call.type(0);
  return OrderedSet(call, type, type, [&](bool descending) {
    const Quantile quantile = descending ? ascending.Descending() : ascending;
    AggregateKernel kernel = Collecting({type}, std::bind_front(DiscreteQuantiles, quantile));
    if (is_approximate && HasQuantileSketch(type.physical()))
      kernel.make = [type, quantile] { return MakeQuantileSketch(type, quantile); };
    kernel.over_frames = SlidingDiscreteQuantile(quantile);
    return kernel;
  });
}

template <typename T>
Result<Vector> ContinuousQuantiles(const Quantile& quantile, Int128 unit, const GroupedRows& rows) {
  const auto less = [](T a, T b) {
    CountStep();
    return SqlLess(a, b);
  };
  ResultWriter<std::optional<double>> writer(rows.groups.size());
  const Vector& column = rows.columns[0];
  std::vector<T> values;
  for (size_t i = 0; i < rows.groups.size(); ++i) {
    values.clear();
    for (size_t row = rows.groups[i].offset, end = row + rows.groups[i].size; row < end; ++row) {
      CountStep();
      if (!column.IsNull(row)) values.push_back(column.values<T>()[row]);
    }
    if (values.empty()) {
      writer.Write(i, std::nullopt);
      continue;
    }
    const Quantile::Place place = quantile.Continuous(values.size());
    const auto below = values.begin() + static_cast<ptrdiff_t>(place.below);
    std::nth_element(values.begin(), below, values.end(), less);
    const T above = place.weight == 0 ? *below : *std::min_element(below + 1, values.end(), less);
    if constexpr (std::is_floating_point_v<T>) {
      writer.Write(i, quantile.Interpolate(place, *below, above));
    } else {
      writer.Write(i, quantile.Interpolate(place, *below, above, unit));
    }
  }
  return writer.Finish({});
}

Result<BoundFunction> ContinuousQuantile(const CallSite& call, const Quantile& ascending) {
  LogicalType type = call.type(0);
  if (!IsNumeric(type) && !IsNull(type)) return call.Mismatch();
  if (IsInteger(type)) {
    type = *CommonSupertype(type, LogicalType::BigInt());
  } else if (!IsDecimal(type)) {
    type = LogicalType::Double();
  }
  auto* finish = ContinuousQuantiles<double>;
  if (type.physical() == PhysicalType::kInt64) finish = ContinuousQuantiles<int64_t>;
  if (type.physical() == PhysicalType::kInt128) finish = ContinuousQuantiles<Int128>;
  const Int128 unit = PowerOfTen(type.scale());
  return OrderedSet(call, type, LogicalType::Double(), [&](bool descending) {
    const Quantile quantile = descending ? ascending.Descending() : ascending;
    AggregateKernel kernel = Collecting({type}, std::bind_front(finish, quantile, unit));
    kernel.over_frames = SlidingContinuousQuantile(quantile, unit);
    return kernel;
  });
}

template <bool kIsApproximate>
Result<BoundFunction> BindDiscreteQuantile(const CallSite& call) {
  ASSIGN_OR_RETURN(const Quantile quantile, QuantileOf(call, 2));
  return DiscreteQuantile(call, quantile, kIsApproximate);
}

Result<BoundFunction> BindContinuousQuantile(const CallSite& call) {
  ASSIGN_OR_RETURN(const Quantile quantile, QuantileOf(call, 2));
  return ContinuousQuantile(call, quantile);
}

Result<BoundFunction> BindMedian(const CallSite& call) {
  ASSIGN_OR_RETURN(const Quantile half, QuantileOf(call, 1));
  if (IsNumeric(call.type(0)) || IsWideDecimal(call.type(0))) return ContinuousQuantile(call, half);
  return DiscreteQuantile(call, half, false);
}

// The rows are distinct values, and their counts.
Vector Modes(bool descending, const GroupedRows& grouped) {
  const Vector& values = grouped.columns[0];
  const auto* counts = grouped.columns[1].values<int64_t>();
  const auto is_better = [&](RowIndex a, RowIndex b) {
    if (counts[a] != counts[b]) return counts[a] > counts[b];
    return CompareInOrder({.descending = descending}, values, a, values, b) < 0;
  };
  return TakeOrNull(values, Map(grouped.groups, [&](ListRef group) {
                      const std::vector<RowIndex> rows = RowsWithValues(values, group);
                      return rows.empty() ? kNoRow : std::ranges::min(rows, is_better);
                    }));
}

Result<BoundFunction> BindMode(const CallSite& call) {
  if (call.size() != 1 || !IsComparable(call.type(0))) return call.Mismatch();
  const LogicalType& type = call.type(0);
  return OrderedSet(call, type, type, [&](bool descending) {
    AggregateKernel kernel = CollectingDistinct({type}, {}, std::bind_front(Modes, descending));
    kernel.over_frames = SlidingMode(descending);
    return kernel;
  });
}

}  // namespace

void RegisterOrderedSetAggregates(FunctionRegistry* r) {
  r->BeginCategory("Quantiles and the mode", FunctionKind::kAggregate);
  r->Add({"median", "median(x)", "The middle value; interpolated for numbers, as DOUBLE.",
          "median(x) FROM range(4) t(x)", "1.5"},
         BindMedian);
  r->Add({"quantile_cont percentile_cont percentile",
          "quantile_cont(x, q); percentile_cont(q) WITHIN GROUP (ORDER BY x)",
          "The interpolated quantile, for `q` from 0 to 1, as DOUBLE. Under `ORDER BY x DESC`, "
          "quantiles count from the largest value.",
          "quantile_cont(x, 0.25) FROM range(4) t(x)", "0.75"},
         BindContinuousQuantile);
  r->Add(
      {"quantile_disc percentile_disc quantile",
       "quantile_disc(x, q); percentile_disc(q) WITHIN GROUP (ORDER BY x)",
       "The first value at or past the quantile.", "quantile_disc(x, 0.5) FROM range(4) t(x)", "1"},
      BindDiscreteQuantile<false>);
  r->Add({"approx_quantile", "approx_quantile(x, q)",
          "A value whose rank is within 1% of the rows of `quantile_disc`'s, found without keeping "
          "the rows. Exact for fewer than 4,096 values, and for `q` of 0 or 1.",
          "approx_quantile(x, 0.5) FROM range(4) t(x)", "1"},
         BindDiscreteQuantile<true>);
  r->Add({"mode", "mode(x); mode() WITHIN GROUP (ORDER BY x)",
          "The most frequent value; the smallest of several, or under DESC the largest.",
          "mode(x % 3) FROM range(4) t(x)", "0"},
         BindMode, FunctionId::kMode);
}

}  // namespace bowstring
