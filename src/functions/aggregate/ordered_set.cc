// Aggregates of a group's values in sorted order: the quantiles and the mode.
#include <algorithm>

#include "common/collections.h"
#include "functions/aggregate/deviation.h"
#include "functions/aggregate/distinct_rows.h"
#include "functions/aggregate/quantile_sketch.h"
#include "functions/aggregate/quantiles.h"
#include "functions/aggregate/select_positions.h"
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

// Calls pick(&item) for each item that each group's quantiles are made of, or with null for a group
// that has no values. item_of(row) is what stands for a value. Gives the weights.
template <typename T, typename Less>
std::vector<Int128> SelectInGroups(const Quantiles& quantiles, const GroupedRows& rows,
                                   const Less& less, const auto& item_of, const auto& pick) {
  const Vector& column = rows.columns[0];
  std::vector<T> items;
  std::vector<size_t> positions, ascending;
  std::vector<Int128> weights;
  for (const ListRef group : rows.groups) {
    items.clear();
    for (RowIndex row = group.offset; row < group.offset + group.size; ++row) {
      CountStep();
      if (!column.IsNull(row)) items.push_back(item_of(row));
    }
    quantiles.Locate(items.size(), &positions, &weights);
    ascending = positions;
    if (!std::ranges::is_sorted(ascending)) std::sort(ascending.begin(), ascending.end());
    SelectPositions(std::span(items), ascending, less);
    for (size_t i = 0; i < quantiles.width(); ++i)
      pick(items.empty() ? nullptr : &items[positions[i]]);
  }
  return weights;
}

// For any type.
Result<Vector> QuantilesOfRows(const Quantiles& quantiles, const GroupedRows& grouped) {
  const Vector& values = grouped.columns[0];
  const auto less = [&](RowIndex a, RowIndex b) {
    CountStep();
    return CompareRows(values, a, values, b) < 0;
  };
  std::vector<RowIndex> rows;
  const std::vector<Int128> weights =
      SelectInGroups<RowIndex>(quantiles, grouped, less, std::identity(), [&](const RowIndex* row) {
        CheckGrowth(rows, 1);
        rows.push_back(row != nullptr ? *row : kNoRow);
      });
  return quantiles.Finish(TakeOrNull(values, rows), weights);
}

// Quicker, as it moves the values themselves.
template <typename T>
Result<Vector> QuantilesOfValues(const Quantiles& quantiles, const GroupedRows& grouped) {
  const Vector& column = grouped.columns[0];
  Vector picked = Vector::Allocate(column.type(), grouped.groups.size() * quantiles.width());
  size_t next = 0;
  const std::vector<Int128> weights = SelectInGroups<T>(
      quantiles, grouped, CountedLess(), [&](RowIndex row) { return column.values<T>()[row]; },
      [&](const T* value) {
        if (value == nullptr) {
          picked.SetNull(next++);
        } else {
          picked.mutable_values<T>()[next++] = *value;
        }
      });
  return quantiles.Finish(picked, weights);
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
  auto* finish = QuantilesOfRows;
  if (type->physical() == PhysicalType::kDouble) finish = QuantilesOfValues<double>;
  if (type->physical() == PhysicalType::kInt64) finish = QuantilesOfValues<int64_t>;
  if (type->physical() == PhysicalType::kInt128) finish = QuantilesOfValues<Int128>;
  return OrderedSet(call, *type, given.result_type(), [&](bool descending) {
    const Quantiles quantiles = descending ? given.Reversed() : given;
    AggregateKernel kernel = Collecting({*type}, std::bind_front(finish, quantiles));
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
