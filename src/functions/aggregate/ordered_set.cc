// Aggregates of a group's values in sorted order: the quantiles and the mode.
#include <algorithm>

#include "common/collections.h"
#include "functions/aggregate/deviation.h"
#include "functions/aggregate/distinct_rows.h"
#include "functions/aggregate/group_sorter.h"
#include "functions/aggregate/order_words.h"
#include "functions/aggregate/quantile_sketch.h"
#include "functions/aggregate/quantiles.h"
#include "functions/aggregate/sums.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "runtime/steps.h"
#include "types/coercion.h"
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

using Method = Quantiles::Method;

Result<Vector> QuantilesOfGroups(const Quantiles& quantiles, const GroupedRows& grouped) {
  const Vector& values = grouped.columns[0];
  GroupSorter sorter(values, grouped.threads);
  SelectionBuffer buffer;
  std::vector<size_t> positions, ascending;
  std::vector<Int128> weights;
  CheckRoom(grouped.groups.size() * quantiles.width() * sizeof(RowIndex));
  std::vector<RowIndex> picked(grouped.groups.size() * quantiles.width(), kNoRow);
  for (size_t group = 0; group < grouped.groups.size(); ++group) {
    const std::span<RowIndex> rows = RowsWithValues(values, grouped.groups[group], &buffer);
    quantiles.Locate(rows.size(), &positions, &weights);
    ascending = positions;
    if (!std::ranges::is_sorted(ascending)) std::sort(ascending.begin(), ascending.end());
    sorter.Select(rows, ascending);
    for (size_t i = 0; i < positions.size(); ++i)
      picked[(group * positions.size()) + i] = rows[positions[i]];
  }
  return quantiles.Finish(TakeOrNull(values, picked), weights);
}

// The type in which values are interpolated. Nothing if they cannot be.
std::optional<LogicalType> ContinuousTypeOf(const LogicalType& type) {
  if (IsInteger(type)) return CommonSupertype(type, LogicalType::BigInt());
  if (IsDecimal(type) || type.id() == TypeId::kInterval) return type;
  return IsFloating(type) || IsNull(type) ? LogicalType::Double() : FineTimeOf(type);
}

Result<BoundFunction> MakeQuantiles(const CallSite& call, Method method, bool is_approximate) {
  const std::optional<LogicalType> type =
      method == Method::kContinuous ? ContinuousTypeOf(call.type(0)) : call.type(0);
  if (!type || !IsComparable(*type)) return call.Mismatch();
  ASSIGN_OR_RETURN(const Quantiles given, Quantiles::Of(call, method, *type));
  return OrderedSet(call, *type, given.result_type(), [&](bool descending) {
    const Quantiles quantiles = descending ? given.Reversed() : given;
    AggregateKernel kernel = Collecting({*type}, std::bind_front(QuantilesOfGroups, quantiles));
    if (is_approximate && HasQuantileSketch(type->physical()))
      kernel.make = [quantiles] { return MakeQuantileSketch(quantiles); };
    kernel.over_frames = SlidingQuantiles(quantiles);
    return kernel;
  });
}

FunctionBinder OfFractions(Method method, bool is_approximate = false) {
  return [=](const CallSite& call) -> Result<BoundFunction> {
    if (call.size() != 2) return call.Mismatch();
    return MakeQuantiles(call, method, is_approximate);
  };
}

// A sketch does the work of the sample, and has no size to choose.
Result<BoundFunction> BindReservoirQuantile(const CallSite& call) {
  if (call.size() != 2 && call.size() != 3) return call.Mismatch();
  if (call.size() == 3) {
    ASSIGN_OR_RETURN(const Value size, call.Constant(2, LogicalType::BigInt()));
    if (size.As<int64_t>() <= 0) {
      return Error(ErrorCode::kInvalidArgument, "the size of the sample must be greater than zero")
          .ToStatus();
    }
  }
  return MakeQuantiles(call, Method::kLower, true);
}

Result<BoundFunction> BindMedian(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  const bool is_number = IsNumeric(call.type(0)) || IsWideDecimal(call.type(0));
  return MakeQuantiles(call, is_number ? Method::kContinuous : Method::kDiscrete, false);
}

Result<BoundFunction> BindMedianDeviation(const CallSite& call) {
  const auto type = call.size() == 1 ? ContinuousTypeOf(call.type(0)) : std::nullopt;
  if (!type || type->id() == TypeId::kInterval) return call.Mismatch();
  return MedianDeviation(*type);
}

// The rows are distinct values, and their counts.
Vector Modes(bool descending, const GroupedRows& grouped) {
  const Vector& values = grouped.columns[0];
  const auto* counts = grouped.columns[1].values<int64_t>();
  const ValueComparer compare = ValueComparerFor(values.type());
  const auto is_better = [&](RowIndex a, RowIndex b) {
    CountStep();
    if (counts[a] != counts[b]) return counts[a] > counts[b];
    return (descending ? compare(values, b, values, a) : compare(values, a, values, b)) < 0;
  };
  SelectionBuffer buffer;
  return TakeOrNull(values, Map(grouped.groups, [&](ListRef group) {
                      const Selection rows = RowsWithValues(values, group, &buffer);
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
          "The interpolated quantile of numbers, as DOUBLE, or of times. `q` is from 0 to 1, or a "
          "list of such. If it is negative, or under `ORDER BY x DESC`, quantiles count from the "
          "largest value.",
          "quantile_cont(x, 0.25) FROM range(4) t(x)", "0.75"},
         OfFractions(Method::kContinuous));
  r->Add(
      {"quantile_disc percentile_disc quantile",
       "quantile_disc(x, q); percentile_disc(q) WITHIN GROUP (ORDER BY x)",
       "The first value at or past the quantile.", "quantile_disc(x, 0.5) FROM range(4) t(x)", "1"},
      OfFractions(Method::kDiscrete));
  r->Add({"quantile_lower", "quantile_lower(x, q)",
          "The lower of the two values between which `quantile_cont` interpolates.",
          "quantile_lower(x, 0.25) FROM range(4) t(x)", "0"},
         OfFractions(Method::kLower));
  r->Add({"quantile_higher", "quantile_higher(x, q)", "The higher of them.",
          "quantile_higher(x, 0.1) FROM range(4) t(x)", "1"},
         OfFractions(Method::kHigher));
  r->Add({"quantile_nearest", "quantile_nearest(x, q)",
          "The nearer of them, and from halfway the higher.",
          "quantile_nearest(x, 0.5) FROM range(4) t(x)", "2"},
         OfFractions(Method::kNearest));
  r->Add({"approx_quantile", "approx_quantile(x, q)",
          "A value whose rank is within 1% of the rows of `quantile_disc`'s, found without keeping "
          "the rows. Exact for fewer than 4,096 values, and for `q` of 0 or 1.",
          "approx_quantile(x, 0.5) FROM range(4) t(x)", "1"},
         OfFractions(Method::kDiscrete, true));
  r->Add({"reservoir_quantile", "reservoir_quantile(x, q[, sample_size])",
          "The last value at or before `quantile_cont`'s, as nearly as `approx_quantile` would "
          "find it. `sample_size` has no effect.",
          "reservoir_quantile(x, [0.5, 0.9]) FROM range(4) t(x)", "[1, 2]"},
         BindReservoirQuantile);
  r->Add({"mad", "mad(x)",
          "The median distance from the interpolated median: a DOUBLE, or of times an INTERVAL.",
          "mad(x * x) FROM range(4) t(x)", "2.0"},
         BindMedianDeviation);
  r->Add({"mode", "mode(x); mode() WITHIN GROUP (ORDER BY x)",
          "The most frequent value; the smallest of several, or under DESC the largest.",
          "mode(x % 3) FROM range(4) t(x)", "0"},
         BindMode, FunctionId::kMode);
}

}  // namespace bowstring
