#include "functions/aggregate/partial.h"

#include "common/collections.h"

namespace bowstring {
namespace {

class StepAccumulator : public Accumulator {
 public:
  StepAccumulator(bool is_final, std::unique_ptr<Accumulator> whole)
      : is_final_(is_final), whole_(std::move(whole)) {}

  void Resize(size_t groups) override { whole_->Resize(groups); }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    return is_final_ ? whole_->ImportStates(arguments[0], groups)
                     : whole_->Update(arguments, groups);
  }

  Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) override {
    return is_final_ ? Update(arguments, groups) : whole_->UpdateOneGroup(arguments, groups);
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    return whole_->Merge(*static_cast<const StepAccumulator&>(other).whole_, from, to);
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    return is_final_ ? whole_->Finish(first, count) : whole_->ExportStates(first, count);
  }

  size_t bytes() const override { return whole_->bytes(); }

 private:
  bool is_final_;
  std::unique_ptr<Accumulator> whole_;
};

// For plans, such as partial_count_distinct.
std::string NameOf(const BindData::AggregateStep& step) {
  std::string name = (step.is_final ? "final_" : "partial_") + step.aggregate->name;
  if (step.modifiers.distinct) name += "_distinct";
  for (const SortOrder order : step.modifiers.order) {
    name += order.descending ? "_desc" : "_asc";
    if (order.nulls_first != order.descending)
      name += order.nulls_first ? "_nulls_first" : "_nulls_last";
  }
  return name;
}

}  // namespace

FunctionPtr BindStep(const BindData::AggregateStep& step) {
  const BoundFunction& function = *step.aggregate;
  if (function.is_user_defined()) return nullptr;
  const AggregateKernel whole = WithModifiers(function, step.modifiers);
  const std::optional<LogicalType> state = whole.make()->state_type();
  if (!state || !IsComparable(*state)) return nullptr;
  std::vector<LogicalType> inputs = function.argument_types;
  Extend(&inputs, step.modifiers.key_types);
  const auto make = [is_final = step.is_final, make_whole = whole.make] {
    return std::make_unique<StepAccumulator>(is_final, make_whole());
  };
  const AggregateKernel kernel{make, whole.is_order_sensitive, whole.keeps_rows};
  BoundFunction bound = step.is_final ? MakeAggregate({*state}, function.result_type, kernel)
                                      : MakeAggregate(std::move(inputs), *state, kernel);
  bound.name = NameOf(step);
  return WithBindData(std::move(bound), step);
}

}  // namespace bowstring
