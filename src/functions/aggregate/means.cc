// Sums and means of doubles that carry their rounding errors along.
#include <cmath>
#include <optional>

#include "functions/aggregate/state_accumulator.h"
#include "functions/registry.h"

namespace bowstring {
namespace {

// Kahan's summation, with Knuth's exact error of each addition.
struct CompensatedSum {
  double total = 0;
  double error = 0;

  void Add(double value) {
    const double sum = total + value;
    const double taken = sum - total;
    error += (total - (sum - taken)) + (value - taken);
    total = sum;
  }
  void Merge(const CompensatedSum& other) {
    Add(other.total);
    error += other.error;
  }
  double value() const { return std::isfinite(error) ? total + error : total; }
};

// A mean of finite values is finite though their sum may not be, so huge ones are summed apart.
struct CompensatedMean {
  static constexpr double kHuge = 0x1p950;
  static constexpr double kShrunk = 0x1p-64;

  CompensatedSum sum;
  CompensatedSum shrunk;
  double count = 0;

  void Add(double value) {
    if (std::abs(value) > kHuge) [[unlikely]] {
      shrunk.Add(value * kShrunk);
    } else {
      sum.Add(value);
    }
    ++count;
  }
  void Merge(const CompensatedMean& other) {
    sum.Merge(other.sum);
    shrunk.Merge(other.shrunk);
    count += other.count;
  }

  std::optional<double> DividedBy(double divisor) const {
    if (count == 0 || divisor == 0) return std::nullopt;
    if (shrunk.value() == 0) return sum.value() / divisor;
    return (shrunk.value() + (sum.value() * kShrunk)) / divisor / kShrunk;
  }
};

struct GeometricMean {
  CompensatedSum logs;
  double count = 0;
  double negatives = 0;

  void Add(double value) {
    logs.Add(std::log(value));
    ++count;
    negatives += value < 0 ? 1 : 0;
  }
  void Merge(const GeometricMean& other) {
    logs.Merge(other.logs);
    count += other.count;
    negatives += other.negatives;
  }

  Result<std::optional<double>> Mean() const {
    if (negatives > 0)
      return Error(ErrorCode::kOutOfRange, "a negative number is out of range for geomean")
          .ToStatus();
    return count == 0 ? std::nullopt : std::optional(std::exp(logs.value() / count));
  }
};

struct WeightedMean {
  CompensatedMean products;
  CompensatedSum weights;

  void Add(double value, double weight) {
    products.Add(value * weight);
    weights.Add(weight);
  }
  void Merge(const WeightedMean& other) {
    products.Merge(other.products);
    weights.Merge(other.weights);
  }
};

}  // namespace

void RegisterMeans(FunctionRegistry* r) {
  r->Add({"fsum kahan_sum sumkahan", "fsum(x)",
          "The sum as DOUBLE, with the rounding errors made up for.", "fsum(0.1e0) FROM range(10)",
          "1.0"},
         {Accumulate<CompensatedMean, double>(
             [](const CompensatedMean& mean) { return mean.DividedBy(1); })});
  r->Add({"favg", "favg(x)", "The mean from such a sum.", "favg(0.1e0) FROM range(10)", "0.1"},
         {Accumulate<CompensatedMean, double>(
             [](const CompensatedMean& mean) { return mean.DividedBy(mean.count); })});
  r->Add(
      {"geomean geometric_mean", "geomean(x)", "The geometric mean, of no negative numbers.",
       "round(geomean(x), 9) FROM (VALUES (2), (8)) t(x)", "4.0"},
      {Accumulate<GeometricMean, double>([](const GeometricMean& mean) { return mean.Mean(); })});
  r->Add({"weighted_avg wavg", "weighted_avg(x, weight)",
          "The weighted mean of the rows where neither is NULL. NULL if the weights sum to 0.",
          "weighted_avg(x, x) FROM (VALUES (1), (3)) t(x)", "2.5"},
         {Accumulate<WeightedMean, double, double>([](const WeightedMean& mean) {
           return mean.products.DividedBy(mean.weights.value());
         })});
}

}  // namespace bowstring
