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

struct StepMaker {
  AggregateStep step;
  AggregateKernel whole;

  std::unique_ptr<Accumulator> operator()() const {
    return std::make_unique<StepAccumulator>(step.is_final, whole.make());
  }
};

// Steps of one name and the same arguments have to be the same computation.
std::string NameOf(const AggregateStep& step) {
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

FunctionPtr BindStep(const AggregateStep& step) {
  const BoundFunction& function = *step.aggregate;
  if (function.is_user_defined) return nullptr;
  const AggregateKernel whole = WithModifiers(function, step.modifiers);
  const std::optional<LogicalType> state = whole.make()->state_type();
  if (!state || !IsComparable(*state)) return nullptr;
  std::vector<LogicalType> inputs = function.argument_types;
  Extend(&inputs, step.modifiers.key_types);
  const AggregateKernel kernel{StepMaker{step, whole}, whole.is_order_sensitive, whole.keeps_rows};
  BoundFunction bound = step.is_final ? MakeAggregate({*state}, function.result_type, kernel)
                                      : MakeAggregate(std::move(inputs), *state, kernel);
  bound.name = NameOf(step);
  return std::make_shared<const BoundFunction>(std::move(bound));
}

AggregateStep StepOf(const BoundFunction& function) {
  const auto* maker = function.aggregate ? function.aggregate->make.target<StepMaker>() : nullptr;
  return maker != nullptr ? maker->step : AggregateStep();
}

}  // namespace bowstring
