// count, min, max and their kin.
#include <functional>
#include <numeric>

#include "functions/aggregate/batch_sums.h"
#include "functions/aggregate/extremes.h"
#include "functions/aggregate/state_accumulator.h"
#include "functions/aggregate/sums.h"
#include "functions/registry.h"

namespace bowstring {
namespace {

// Counts the rows, or those where the argument, of any type, is not NULL.
class Counter : public Accumulator {
 public:
  explicit Counter(bool has_argument) : has_argument_(has_argument) {}

  void Resize(size_t groups) override { counts_.resize(groups); }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    int64_t* counts = counts_.data();
    const uint8_t* valid = has_argument_ ? arguments[0].validity() : nullptr;
    if (valid == nullptr && HasFewGroups(groups.size(), counts_.size())) {
      CountByGroup(groups, counts_);
      return Status::OK();
    }
    for (size_t row = 0; row < groups.size(); ++row) {
      PrefetchState(counts, groups, row);
      counts[groups[row]] += valid != nullptr ? valid[row] : 1;
    }
    return Status::OK();
  }

  Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) override {
    const uint8_t* valid = has_argument_ ? arguments[0].validity() : nullptr;
    counts_[groups[0]] +=
        valid ? std::accumulate(valid, valid + groups.size(), 0U) : std::ssize(groups);
    return Status::OK();
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    const auto& source = static_cast<const Counter&>(other).counts_;
    for (size_t i = 0; i < from.size(); ++i) counts_[to[i]] += source[from[i]];
    return Status::OK();
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    Vector result = Vector::Uninitialized(PhysicalType::kInt64, count);
    std::copy_n(counts_.data() + first, count, result.mutable_values<int64_t>());
    return result;
  }

  size_t bytes() const override { return counts_.capacity() * sizeof(int64_t); }

  std::optional<LogicalType> state_type() const override { return LogicalType::BigInt(); }

  Result<Vector> ExportStates(size_t first, size_t count) const override {
    return Finish(first, count);
  }

  Status ImportStates(const Vector& states, Selection groups) override {
    const auto* counts = states.values<int64_t>();
    for (size_t i = 0; i < groups.size(); ++i) counts_[groups[i]] += counts[i];
    return Status::OK();
  }

 private:
  bool has_argument_;
  std::vector<int64_t> counts_;
};

Result<BoundFunction> BindCount(const CallSite& call) {
  std::vector<LogicalType> types;
  if (call.size() > 0) types.push_back(call.type(0));
  return MakeAggregate(
      types, LogicalType::BigInt(),
      {.make = [has_argument = !types.empty()] { return std::make_unique<Counter>(has_argument); },
       .over_distinct_frames = SlidingDistinctCount(),
       .ignores_order = true,
       .rollup = "sum"});
}

Result<BoundFunction> BindSumWithRollup(const CallSite& call) {
  constexpr int kSpareDigits = 9;
  ASSIGN_OR_RETURN(BoundFunction sum, BindSum(call));
  // The sum of a part of a group can overflow where the whole does not, unless digits are spare.
  const LogicalType& type = sum.argument_types[0];
  const bool has_room =
      IsFloating(type) || ((IsInteger(type) || IsDecimal(type)) &&
                           type.precision() + kSpareDigits <= sum.result_type.precision());
  return has_room ? WithRollup(std::move(sum), "sum") : std::move(sum);
}

struct TrueCount {
  int64_t count = 0;

  void Add(uint8_t value) { count += value; }
  void Merge(const TrueCount& other) { count += other.count; }
};

// The values, combined in turn. Combining one with kIdentity leaves it as it is.
template <typename T, typename Combine, int kIdentity>
struct Fold {
  // The compiler vectorizes a loop over bytes, but not one over bools.
  typename SqlType<T>::Held value = kIdentity;
  uint8_t seen = 0;

  void Add(typename SqlType<T>::Held next) {
    value = Combine()(value, next);
    seen = 1;
  }
  void Merge(const Fold& other) {
    if (other.seen != 0) Add(other.value);
  }
};

template <typename T, typename Combine, int kIdentity = 0>
BoundFunction Folding() {
  using State = Fold<T, Combine, kIdentity>;
  return Accumulate<State, T>([](const State& fold) {
    return fold.seen != 0 ? std::optional<T>(fold.value) : std::nullopt;
  });
}

template <typename Combine, int kIdentity = 0>
std::vector<BoundFunction> Bitwise(BoundFunction (*declare)(BoundFunction)) {
  const LogicalType huge = LogicalType::HugeInt();
  return {declare(Folding<int64_t, Combine, kIdentity>()),
          declare(Folding<uint64_t, Combine, kIdentity>()),
          declare(Folding<Int128, Combine, kIdentity>().Typed({huge}, huge))};
}

}  // namespace

void RegisterBasicAggregates(FunctionRegistry* r) {
  r->BeginCategory("Aggregates", FunctionKind::kAggregate);
  r->Add({"count count_star", "count(*); count(x)", "The rows, or those where `x` is not NULL.",
          "count(*) FROM range(4)", "4"},
         BindCount, FunctionId::kCount);
  r->Add({"count_if countif", "count_if(b)", "The rows where `b` is true.",
          "count_if(x > 1) FROM range(4) t(x)", "2"},
         {InAnyOrder(
             Accumulate<TrueCount, bool>([](const TrueCount& trues) { return trues.count; }))});
  r->Add({"sum", "sum(x)", "The sum: exact for integers and decimals.", "sum(x) FROM range(4) t(x)",
          "6"},
         BindSumWithRollup);
  r->Add({"avg mean", "avg(x)", "The mean of numbers or of times.", "avg(x) FROM range(4) t(x)",
          "1.5"},
         BindMean);
  r->Add({"product", "product(x)", "The product, as DOUBLE.", "product(x) FROM range(1, 5) t(x)",
          "24.0"},
         {Folding<double, std::multiplies<>, 1>()});
  r->Add({"min", "min(x[, n])", "The smallest value, or a list of the `n` smallest.",
          "min(x) FROM range(4) t(x)", "0"},
         std::bind_front(BindExtreme, false), FunctionId::kMin);
  r->Add({"max", "max(x[, n])", "The largest value, or a list of the `n` largest.",
          "max([x]) FROM range(4) t(x)", "[3]"},
         std::bind_front(BindExtreme, true), FunctionId::kMax);
  r->Add({"bool_and every", "bool_and(b)", "Whether all are true.",
          "bool_and(x > 0) FROM range(4) t(x)", "false"},
         {OfValueSet(Folding<bool, std::bit_and<>, 1>())});
  r->Add({"bool_or", "bool_or(b)", "Whether any is true.", "bool_or(x > 0) FROM range(4) t(x)",
          "true"},
         {OfValueSet(Folding<bool, std::bit_or<>>())});
  r->Add({"bit_and", "bit_and(n)", "The bitwise and.", "bit_and(x) FROM range(2, 4) t(x)", "2"},
         Bitwise<std::bit_and<>, -1>(OfValueSet));
  r->Add({"bit_or", "bit_or(n)", "The bitwise or.", "bit_or(x) FROM range(3) t(x)", "3"},
         Bitwise<std::bit_or<>>(OfValueSet));
  r->Add(
      {"bit_xor", "bit_xor(n)", "The bitwise exclusive or.", "bit_xor(x) FROM range(4) t(x)", "0"},
      Bitwise<std::bit_xor<>>(InAnyOrder));
}

}  // namespace bowstring
