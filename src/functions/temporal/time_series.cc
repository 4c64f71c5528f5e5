#include "functions/temporal/time_series.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "functions/temporal/time_calls.h"

namespace bowstring {
namespace {

Result<std::vector<int64_t>> ListTimes(const TimeSeries& series, int64_t stop, bool includes_stop) {
  ASSIGN_OR_RETURN(const int64_t count, series.Count(stop, includes_stop));
  RETURN_IF_ERROR(CheckSeriesLength(count));
  std::vector<int64_t> values(count);
  InSteps(count, [&](size_t begin, size_t end) {
    for (size_t n = begin; n < end; ++n) values[n] = *series.Nth(n);
  });
  return values;
}

}  // namespace

std::optional<int64_t> TimeSeries::Nth(int64_t n) const {
  const std::optional<Interval> calendar = Scale({step.months, step.days}, n);
  const std::optional<int64_t> moved = calendar ? clock.Add(start, *calendar) : std::nullopt;
  if (!moved) return std::nullopt;
  // Apart, as an interval's time holds only 292 years.
  return IfFits<int64_t>(*moved +
                         (Int128{step.nanos} * n / (kNanosPerSecond / clock.ticks_per_second)));
}

Result<int64_t> TimeSeries::Count(int64_t stop, bool includes_stop) const {
  const bool rises = step.months >= 0 && step.days >= 0 && step.nanos >= 0;
  const bool falls = step.months <= 0 && step.days <= 0 && step.nanos <= 0;
  if (rises == falls)
    return Error(ErrorCode::kInvalidArgument, "the step of a series must go one way").ToStatus();
  const auto is_inside = [&](int64_t n) {
    const std::optional<int64_t> value = Nth(n);
    return value && ((rises ? *value < stop : *value > stop) || (includes_stop && *value == stop));
  };
  // An exponential search, so that a short series costs little.
  int64_t beyond = 1;
  while (beyond < INT64_MAX && is_inside(beyond)) beyond = (2 * beyond) + 1;
  return *std::ranges::partition_point(std::views::iota(beyond / 2, beyond), is_inside);
}

Status CheckSeriesLength(Int128 count) {
  constexpr int64_t kLongest = 100'000'000;
  if (count > kLongest) {
    return Error(ErrorCode::kLimitExceeded, "the series is too long for a list")
        .Hint("in FROM, a series of constants can have any length, unless it is WITH ORDINALITY")
        .ToStatus();
  }
  CheckRoom(static_cast<size_t>(count) * sizeof(int64_t));
  return Status::OK();
}

FunctionBinder WithTimeSeries(std::vector<BoundFunction> overloads, bool includes_stop) {
  return [integers = std::move(overloads),
          includes_stop](const CallSite& call) -> Result<BoundFunction> {
    const LogicalType type = TimeTypeOf(call);
    ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
    std::vector all = integers;
    all.push_back(Vectorize([=](int64_t start, int64_t stop, Interval step) {
                    return ListTimes({clock, start, step}, stop, includes_stop);
                  }).Typed({type, type, LogicalType::Interval()}, LogicalType::List(type)));
    return call.Choose(all);
  };
}

}  // namespace bowstring
