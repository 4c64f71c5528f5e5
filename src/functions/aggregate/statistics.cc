// Variance, covariance and regression from running moments, which lose no precision to a large
// mean, and an estimate of distinct values.
#include <bit>
#include <cmath>

#include "functions/aggregate/state_accumulator.h"
#include "functions/registry.h"
#include "vector/hash.h"

namespace bowstring {
namespace {

using Maybe = std::optional<double>;

Maybe Ratio(double a, double b) { return b > 0 || std::isnan(b) ? Maybe(a / b) : std::nullopt; }
Maybe Root(Maybe value) { return value ? Maybe(std::sqrt(*value)) : std::nullopt; }

struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  // Of the distances from the mean.

  void Add(double x) {
    const double delta = x - mean;
    mean += delta / ++count;
    squares += delta * (x - mean);
  }
  void Merge(const Moments& other) {
    if (other.count == 0) return;
    const double delta = other.mean - mean;
    const double share = other.count / (count + other.count);
    squares += other.squares + (delta * delta * count * share);
    mean += delta * share;
    count += other.count;
  }
};

struct PairMoments {
  Moments y;
  Moments x;
  double products = 0;

  void Add(double next_y, double next_x) {
    const double delta = next_x - x.mean;
    x.Add(next_x);
    y.Add(next_y);
    products += delta * (next_y - y.mean);
  }
  void Merge(const PairMoments& other) {
    if (other.x.count == 0) return;
    const double weight = x.count * other.x.count / (x.count + other.x.count);
    products += other.products + ((other.x.mean - x.mean) * (other.y.mean - y.mean) * weight);
    x.Merge(other.x);
    y.Merge(other.y);
  }
};

std::vector<BoundFunction> Of(Maybe (*finish)(const Moments&)) {
  return {Accumulate<Moments, double>(finish)};
}
std::vector<BoundFunction> OfPairs(Maybe (*finish)(const PairMoments&)) {
  return {Accumulate<PairMoments, double, double>(finish)};
}

// HyperLogLog. Small sets are kept as their hashes, which is exact and saves memory.
class Sketch {
 public:
  void Add(uint64_t hash) {
    if (registers_.empty()) {
      if (std::ranges::find(few_, hash) != few_.end()) return;
      few_.push_back(hash);
      if (few_.size() > kFew) StartRegisters();
      return;
    }
    uint8_t& rank = registers_[hash >> (64 - kBits)];
    rank = std::max<uint8_t>(rank, std::countl_zero((hash << kBits) | 1) + 1);
  }

  void Merge(const Sketch& other) {
    for (const uint64_t hash : other.few_) Add(hash);
    if (other.registers_.empty()) return;
    if (registers_.empty()) StartRegisters();
    for (size_t i = 0; i < kSize; ++i) registers_[i] = std::max(registers_[i], other.registers_[i]);
  }

  size_t heap_bytes() const { return (few_.capacity() * sizeof(uint64_t)) + registers_.size(); }

  int64_t Estimate() const {
    if (registers_.empty()) return std::ssize(few_);
    double sum = 0;
    for (const uint8_t rank : registers_) sum += std::ldexp(1.0, -rank);
    const double size = kSize;
    const double raw = 0.7213 / (1 + (1.079 / size)) * size * size / sum;
    const auto empty = static_cast<double>(std::ranges::count(registers_, 0));
    return std::llround(raw <= 2.5 * size && empty > 0 ? size * std::log(size / empty) : raw);
  }

 private:
  static constexpr int kBits = 12;
  static constexpr size_t kSize = size_t{1} << kBits;
  static constexpr size_t kFew = 64;

  void StartRegisters() {
    registers_.resize(kSize);
    for (const uint64_t hash : std::exchange(few_, {})) Add(hash);
  }

  std::vector<uint64_t> few_;
  std::vector<uint8_t> registers_;
};

class DistinctEstimator : public StateAccumulator<Sketch, uint64_t> {
 public:
  DistinctEstimator()
      : StateAccumulator([](std::span<const Sketch> sketches) {
          ResultWriter<int64_t> writer(sketches.size());
          for (size_t i = 0; i < sketches.size(); ++i) writer.Write(i, sketches[i].Estimate());
          return writer.Finish({});
        }) {}

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    Vector hashes = Vector::Uninitialized(PhysicalType::kUInt64, groups.size());
    HashVector(arguments[0], hashes.mutable_values<uint64_t>());
    hashes.AddNullsOf(arguments[0]);
    return StateAccumulator::Update({&hashes, 1}, groups);
  }

  Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) override {
    return Update(arguments, groups);
  }
};

Result<BoundFunction> BindApproximateDistinct(const CallSite& call) {
  if (call.size() != 1 || !IsComparable(*call.type(0))) return call.Mismatch();
  return MakeAggregate({call.type(0)}, arrow::int64(),
                       {[] { return std::make_unique<DistinctEstimator>(); }});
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
         OfPairs([](auto& m) { return Ratio(m.products, std::sqrt(m.x.squares * m.y.squares)); }));
  r->Add({"regr_slope", "regr_slope(y, x)", "The slope of the least-squares line.",
          "regr_slope(2 * x + 1, x) FROM range(3) t(x)", "2.0"},
         OfPairs([](auto& m) { return Ratio(m.products, m.x.squares); }));
  r->Add({"regr_intercept", "regr_intercept(y, x)", "Its value at zero.",
          "regr_intercept(2 * x + 1, x) FROM range(3) t(x)", "1.0"},
         OfPairs([](auto& m) {
           return Ratio((m.y.mean * m.x.squares) - (m.products * m.x.mean), m.x.squares);
         }));
  r->Add({"regr_r2", "regr_r2(y, x)", "The share of the variance that it explains.",
          "regr_r2(2 * x, x) FROM range(3) t(x)", "1.0"},
         OfPairs([](auto& m) {
           return m.x.squares > 0 && m.y.squares == 0
                      ? 1
                      : Ratio(m.products * m.products, m.x.squares * m.y.squares);
         }));
  r->Add({"approx_count_distinct approx_distinct", "approx_count_distinct(x)",
          "The number of distinct values, with a standard error of 1.6%.",
          "approx_count_distinct(x % 10) FROM range(100) t(x)", "10"},
         BindApproximateDistinct);
}

}  // namespace bowstring
