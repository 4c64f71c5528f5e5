// Variance, covariance and regression from running moments, which lose no precision to a large
// mean.
#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <iterator>

#include "functions/aggregate/distinct_sketch.h"
#include "functions/aggregate/state_accumulator.h"
#include "functions/convert/conversion.h"
#include "functions/registry.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

using Maybe = std::optional<double>;

Maybe Ratio(double a, double b) { return b > 0 || std::isnan(b) ? Maybe(a / b) : std::nullopt; }
Maybe Root(Maybe value) { return value ? Maybe(std::sqrt(*value)) : std::nullopt; }

struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  // Of the distances from the mean.
};

struct PairMoments {
  Moments y;
  Moments x;
  double products = 0;
};

// The moments of one argument. Those of integers are taken from the first, as doubles could not
// tell large ones apart.
template <typename T>
struct RunningMoments {
  static constexpr bool kIsExact = AnyInteger<T>;

  Moments moments;
  // For doubles: 0, or NaN once one was not finite.
  T origin = 0;

  // Gives the distances of the value from the mean before and after.
  std::pair<double, double> Add(T value) {
    double x = 0;
    if constexpr (kIsExact) {
      if (moments.count == 0) origin = value;
      x = FromOrigin(value);
    } else {
      x = value;
      origin += value * 0;
    }
    const double before = x - moments.mean;
    moments.mean += before / ++moments.count;
    moments.squares += before * (x - moments.mean);
    return {before, x - moments.mean};
  }

  // Gives the distance of the means, or 0 if either has none.
  double Merge(const RunningMoments& other) {
    if (moments.count == 0 || other.moments.count == 0) {
      if (moments.count == 0) *this = other;
      return 0;
    }
    double delta = other.moments.mean - moments.mean;
    if constexpr (kIsExact) {
      delta += FromOrigin(other.origin);
    } else {
      origin += other.origin;
    }
    const double share = other.moments.count / (moments.count + other.moments.count);
    moments.squares += other.moments.squares + (delta * delta * moments.count * share);
    moments.mean += delta * share;
    moments.count += other.moments.count;
    return delta;
  }

  bool has_overflowed() const {
    return !kIsExact && origin == 0 && !std::isfinite(moments.squares);
  }

  // For values that count in 1 / `unit`.
  Moments Scaled(double unit) const {
    return {moments.count, (moments.mean + static_cast<double>(origin)) / unit,
            moments.squares / (unit * unit)};
  }

  double FromOrigin(T value) const {
    T distance = 0;
    if (__builtin_sub_overflow(value, origin, &distance)) [[unlikely]]
      return ToDouble(value) - ToDouble(origin);
    return ToDouble(distance);
  }
};

template <typename Y, typename X>
struct RunningPairMoments {
  RunningMoments<Y> y;
  RunningMoments<X> x;
  double products = 0;

  void Add(Y next_y, X next_x) { products += x.Add(next_x).first * y.Add(next_y).second; }
  void Merge(const RunningPairMoments& other) {
    const double count = x.moments.count, other_count = other.x.moments.count;
    if (other_count == 0) return;
    const double weight = count * other_count / (count + other_count);
    products += other.products + (x.Merge(other.x) * y.Merge(other.y) * weight);
  }
};

// The type that an argument is taken as. It is held as an int64_t, an Int128 or a double.
LogicalType MomentTypeOf(const LogicalType& type) {
  const PhysicalType physical = type.physical();
  if ((IsNumeric(type) && physical == PhysicalType::kInt64) || physical == PhysicalType::kInt128)
    return type;
  if (physical == PhysicalType::kUInt64) return LogicalType::Decimal(20, 0);
  return IsInteger(type) ? LogicalType::BigInt() : LogicalType::Double();
}

template <typename Visitor>
auto VisitMomentType(const LogicalType& type, const Visitor& visit) {
  if (type.physical() == PhysicalType::kInt64) return visit.template operator()<int64_t>();
  if (type.physical() == PhysicalType::kInt128) return visit.template operator()<Int128>();
  return visit.template operator()<double>();
}

double UnitOf(const LogicalType& type) { return ToDouble(PowerOfTen(type.scale())); }

// One type of state. Reading it through a pointer lets all types share the rest of the code.
struct MomentState {
  const StateFunctions* functions;
  // Nothing after an overflow. A state of one argument has only `x`.
  std::optional<PairMoments> (*read)(const void* state, double y_unit, double x_unit);
};

template <typename T>
std::optional<PairMoments> ReadSingle(const void* state, double /*y_unit*/, double x_unit) {
  const auto& running = *static_cast<const RunningMoments<T>*>(state);
  if (running.has_overflowed()) return std::nullopt;
  return PairMoments{.x = running.Scaled(x_unit)};
}

template <typename Y, typename X>
std::optional<PairMoments> ReadPair(const void* state, double y_unit, double x_unit) {
  const auto& pairs = *static_cast<const RunningPairMoments<Y, X>*>(state);
  if (pairs.y.has_overflowed() || pairs.x.has_overflowed()) return std::nullopt;
  return PairMoments{pairs.y.Scaled(y_unit), pairs.x.Scaled(x_unit),
                     pairs.products / (y_unit * x_unit)};
}

// `types` are those of x, or of y and x.
Result<BoundFunction> BindMoments(const CallSite& call, std::initializer_list<LogicalType> types,
                                  MomentState state,
                                  const std::function<Maybe(const PairMoments&)>& finish) {
  const auto finish_all = [=, y_unit = UnitOf(*types.begin()),
                           x_unit = UnitOf(*std::rbegin(types))](const void* states,
                                                                 size_t count) -> Result<Vector> {
    ResultWriter<Maybe> writer(count);
    for (size_t i = 0; i < count; ++i) {
      const auto moments = state.read(
          static_cast<const char*>(states) + (i * state.functions->state_size), y_unit, x_unit);
      if (!moments) return Overflow("DOUBLE");
      writer.Write(i, finish(*moments));
    }
    return writer.Finish({});
  };
  return call.Choose(
      std::array{MakeStateAggregate(types, LogicalType::Double(), *state.functions, finish_all)});
}

FunctionBinder Of(Maybe (*finish)(const Moments&)) {
  return [finish](const CallSite& call) -> Result<BoundFunction> {
    if (call.size() != 1) return call.Mismatch();
    const LogicalType x = MomentTypeOf(call.type(0));
    const MomentState state = VisitMomentType(x, []<typename T>() {
      return MomentState{&kStateFunctions<RunningMoments<T>, T>, ReadSingle<T>};
    });
    return BindMoments(call, {x}, state, [finish](const PairMoments& m) { return finish(m.x); });
  };
}

FunctionBinder OfPairs(Maybe (*finish)(const PairMoments&)) {
  return [finish](const CallSite& call) -> Result<BoundFunction> {
    if (call.size() != 2) return call.Mismatch();
    const LogicalType y = MomentTypeOf(call.type(0));
    const LogicalType x = MomentTypeOf(call.type(1));
    const MomentState state = VisitMomentType(y, [&]<typename Y>() {
      return VisitMomentType(x, []<typename X>() {
        return MomentState{&kStateFunctions<RunningPairMoments<Y, X>, Y, X>, ReadPair<Y, X>};
      });
    });
    return BindMoments(call, {y, x}, state, finish);
  };
}

Maybe Slope(const PairMoments& m) { return Ratio(m.products, m.x.squares); }

Maybe Intercept(const PairMoments& m) {
  const Maybe slope = Slope(m);
  return slope ? Maybe(m.y.mean - (*slope * m.x.mean)) : std::nullopt;
}

// The product of the squares may be out of range where its root is not.
Maybe Correlation(const PairMoments& m) {
  const double product = m.x.squares * m.y.squares;
  const Maybe r =
      Ratio(m.products, std::isnormal(product) ? std::sqrt(product)
                                               : std::sqrt(m.x.squares) * std::sqrt(m.y.squares));
  return r ? Maybe(std::clamp(*r, -1.0, 1.0)) : std::nullopt;
}

Maybe Determination(const PairMoments& m) {
  if (m.x.squares > 0 && m.y.squares == 0) return 1;
  if (const double product = m.x.squares * m.y.squares; std::isnormal(product))
    return std::min(m.products * m.products / product, 1.0);
  const Maybe r = Correlation(m);
  return r ? Maybe(*r * *r) : std::nullopt;
}

}  // namespace

void RegisterStatistics(FunctionRegistry* r) {
  r->BeginCategory("Statistics", FunctionKind::kAggregate);
  r->Add({"var_samp variance", "var_samp(x)", "The sample variance.",
          "var_samp(x) FROM range(3) t(x)", "1.0"},
         Of([](auto& m) { return Ratio(m.squares, m.count - 1); }));
  r->Add({"var_pop", "var_pop(x)", "The population variance.", "var_pop(x) FROM range(4) t(x)",
          "1.25"},
         Of([](auto& m) { return Ratio(m.squares, m.count); }));
  r->Add({"stddev_samp stddev", "stddev_samp(x)", "The sample standard deviation.",
          "stddev_samp(x) FROM range(3) t(x)", "1.0"},
         Of([](auto& m) { return Root(Ratio(m.squares, m.count - 1)); }));
  r->Add({"stddev_pop", "stddev_pop(x)", "The population standard deviation.",
          "stddev_pop(x) FROM range(2) t(x)", "0.5"},
         Of([](auto& m) { return Root(Ratio(m.squares, m.count)); }));
  r->Add({"covar_samp", "covar_samp(y, x)", "The sample covariance.",
          "covar_samp(2 * x, x) FROM range(3) t(x)", "2.0"},
         OfPairs([](auto& m) { return Ratio(m.products, m.x.count - 1); }));
  r->Add({"covar_pop", "covar_pop(y, x)", "The population covariance.",
          "covar_pop(2 * x, x) FROM range(4) t(x)", "2.5"},
         OfPairs([](auto& m) { return Ratio(m.products, m.x.count); }));
  r->Add({"corr", "corr(y, x)", "Pearson's correlation.", "corr(-x, x) FROM range(3) t(x)", "-1.0"},
         OfPairs(Correlation));
  r->Add({"regr_slope", "regr_slope(y, x)", "The slope of the least-squares line.",
          "regr_slope(2 * x + 1, x) FROM range(3) t(x)", "2.0"},
         OfPairs(Slope));
  r->Add({"regr_intercept", "regr_intercept(y, x)", "Its value at zero.",
          "regr_intercept(2 * x + 1, x) FROM range(3) t(x)", "1.0"},
         OfPairs(Intercept));
  r->Add({"regr_r2", "regr_r2(y, x)", "The share of the variance that it explains.",
          "regr_r2(2 * x, x) FROM range(3) t(x)", "1.0"},
         OfPairs(Determination));
  r->Add({"approx_count_distinct approx_distinct", "approx_count_distinct(x)",
          "The number of distinct values, with a standard error of 1.6%.",
          "approx_count_distinct(x % 10) FROM range(100) t(x)", "10"},
         BindApproximateDistinct);
}

}  // namespace bowstring
