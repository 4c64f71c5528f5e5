#include "functions/aggregate/partial.h"

#include <cstring>

#include <arrow/type.h>

#include "functions/aggregate/accumulator.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// A state is a struct of its words.
class StepAccumulator : public Accumulator {
 public:
  explicit StepAccumulator(const AggregateStep& step)
      : is_final_(step.is_final),
        whole_(step.aggregate->aggregate->make()),
        states_(dynamic_cast<PlainStates&>(*whole_)) {}

  void Resize(size_t groups) override { whole_->Resize(groups); }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    return is_final_ ? AddStates(arguments[0], groups) : whole_->Update(arguments, groups);
  }

  Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) override {
    return is_final_ ? AddStates(arguments[0], groups) : whole_->UpdateOneGroup(arguments, groups);
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    return whole_->Merge(*static_cast<const StepAccumulator&>(other).whole_, from, to);
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    if (is_final_) return whole_->Finish(first, count);
    const size_t words = states_.words();
    const auto* bytes = static_cast<const char*>(states_.state_bytes());
    std::vector<Vector> fields;
    for (size_t word = 0; word < words; ++word) {
      auto* values = fields.emplace_back(Vector::Uninitialized(PhysicalType::kInt64, count))
                         .mutable_values<int64_t>();
      for (size_t i = 0; i < count; ++i) {
        std::memcpy(&values[i], bytes + ((((first + i) * words) + word) * sizeof(int64_t)),
                    sizeof(int64_t));
      }
    }
    return Vector::Struct(std::move(fields), count);
  }

  size_t bytes() const override { return whole_->bytes(); }

 private:
  Status AddStates(const Vector& states, Selection groups) {
    const size_t words = states_.words();
    std::vector<int64_t> packed(groups.size() * words);
    for (size_t word = 0; word < words; ++word) {
      const Vector field = Flatten(states.children()[word]);
      const auto* values = field.values<int64_t>();
      for (size_t i = 0; i < groups.size(); ++i) packed[(i * words) + word] = values[i];
    }
    states_.MergeWords(packed, groups);
    return Status::OK();
  }

  bool is_final_;
  std::unique_ptr<Accumulator> whole_;
  PlainStates& states_;
};

struct StepMaker {
  AggregateStep step;

  std::unique_ptr<Accumulator> operator()() const {
    return std::make_unique<StepAccumulator>(step);
  }
};

size_t WordsOf(const BoundFunction& aggregate) {
  const std::unique_ptr<Accumulator> accumulator = aggregate.aggregate->make();
  const auto* states = dynamic_cast<const PlainStates*>(accumulator.get());
  return states != nullptr ? states->words() : 0;
}

FunctionPtr BindStep(const AggregateStep& step) {
  const BoundFunction& whole = *step.aggregate;
  arrow::FieldVector words(WordsOf(whole));
  for (size_t i = 0; i < words.size(); ++i) words[i] = arrow::field(Concat("w", i), arrow::int64());
  const TypePtr state = arrow::struct_(words);
  BoundFunction function = step.is_final
                               ? MakeAggregate({state}, whole.result_type, {StepMaker{step}})
                               : MakeAggregate(whole.argument_types, state, {StepMaker{step}});
  function.name = (step.is_final ? "final_" : "partial_") + whole.name;
  return std::make_shared<const BoundFunction>(std::move(function));
}

}  // namespace

bool HasPlainStates(const BoundFunction& aggregate) {
  return !aggregate.is_user_defined && !aggregate.aggregate->is_order_sensitive &&
         WordsOf(aggregate) > 0;
}

FunctionPtr BindPartial(const FunctionPtr& aggregate) { return BindStep({false, aggregate}); }
FunctionPtr BindFinal(const FunctionPtr& aggregate) { return BindStep({true, aggregate}); }

AggregateStep StepOf(const BoundFunction& function) {
  const auto* maker = function.aggregate ? function.aggregate->make.target<StepMaker>() : nullptr;
  return maker != nullptr ? maker->step : AggregateStep();
}

}  // namespace bowstring
