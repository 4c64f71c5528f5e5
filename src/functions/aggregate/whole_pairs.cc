#include "functions/aggregate/whole_pairs.h"

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "functions/aggregate/accumulator.h"
#include "functions/coercion.h"

namespace bowstring {
namespace {

class WholePairs : public Accumulator {
 public:
  WholePairs(size_t index, std::unique_ptr<Accumulator> inner)
      : index_(index), inner_(std::move(inner)) {}

  void Resize(size_t groups) override { inner_->Resize(groups); }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    return inner_->Update(Masked(arguments), groups);
  }

  Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) override {
    return inner_->UpdateOneGroup(Masked(arguments), groups);
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    return inner_->Merge(*static_cast<const WholePairs&>(other).inner_, from, to);
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    return inner_->Finish(first, count);
  }

  size_t bytes() const override { return inner_->bytes(); }

  std::optional<LogicalType> state_type() const override { return inner_->state_type(); }

  Result<Vector> ExportStates(size_t first, size_t count) const override {
    return inner_->ExportStates(first, count);
  }

  Status ImportStates(const Vector& states, Selection groups) override {
    return inner_->ImportStates(states, groups);
  }

 private:
  std::array<Vector, 1> Masked(std::span<const Vector> arguments) const {
    Vector values = arguments[index_];
    values.AddNullsOf(arguments[1 - index_]);
    return {std::move(values)};
  }

  size_t index_;
  std::unique_ptr<Accumulator> inner_;
};

}  // namespace

FunctionBinder OverWholePairs(std::string_view name, size_t index) {
  return [=](const CallSite& call) -> Result<BoundFunction> {
    if (call.size() != 2) return call.Mismatch();
    std::vector<LogicalType> types;
    for (const Argument& argument : call.arguments) {
      if (!ImplicitCastCost(argument, LogicalType::Double())) return call.Mismatch();
      types.push_back(IsNumeric(argument.type) ? argument.type : LogicalType::Double());
    }
    ASSIGN_OR_RETURN(const FunctionPtr inner,
                     BindFunction(name, std::array{Argument{types[index]}}, {}));
    types[index] = inner->argument_types[0];
    const auto make = [index, inner] {
      return std::make_unique<WholePairs>(index, inner->aggregate->make());
    };
    return MakeAggregate(std::move(types), inner->result_type,
                         {.make = make, .ignores_order = inner->aggregate->ignores_order});
  };
}

}  // namespace bowstring
