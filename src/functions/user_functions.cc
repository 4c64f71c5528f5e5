#include "functions/user_functions.h"

#include <algorithm>
#include <map>

#include <arrow/array.h>
#include <arrow/array/builder_base.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "functions/aggregate/accumulator.h"
#include "functions/bind_data.h"
#include "functions/registry.h"
#include "runtime/extension.h"
#include "types/arrow_import.h"
#include "vector/from_arrow.h"
#include "vector/take.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using StatePtr = std::unique_ptr<AggregateState>;

std::shared_ptr<arrow::Schema> ArgumentSchema(const std::vector<ArrowType>& types) {
  arrow::FieldVector fields;
  for (const ArrowType& type : types)
    fields.push_back(OutputField(arrow::field(Concat("arg", fields.size()), type)));
  return arrow::schema(std::move(fields));
}

// Carries values between vectors and the Arrow types that a function has declared.
class ArrowBridge {
 public:
  template <typename Function>
  ArrowBridge(const std::string& name, const Function& function)
      : who_("function " + Quoted(name)),
        writer_(ArgumentSchema(function.argument_types)),
        result_type_(LogicalType::Of(function.result_type)),
        takes_nulls_(function.takes_nulls) {}

  const std::string& who() const { return who_; }
  const LogicalType& result_type() const { return result_type_; }

  // The rows that the function is to see.
  std::vector<RowIndex> Wanted(std::span<const Vector> arguments, size_t size) const {
    std::vector<RowIndex> rows = AllRows(size);
    for (const Vector& argument : arguments) {
      if (!takes_nulls_ && argument.validity() != nullptr)
        std::erase_if(rows, [&](RowIndex row) { return argument.IsNull(row); });
    }
    return rows;
  }

  Result<std::shared_ptr<arrow::RecordBatch>> Export(const Batch& arguments) const {
    return writer_.Write(arguments);
  }

  Result<Vector> Import(const ArrayPtr& values, size_t size) const {
    if (values == nullptr) return ExtensionMisbehaved(who_, "returned nothing");
    if (!CanReadAs(values->type(), result_type_.ToArrow())) {
      return ExtensionMisbehaved(who_, "returned ", LogicalType::Of(values->type()).name(),
                                 ", not ", result_type_.name());
    }
    if (std::cmp_not_equal(values->length(), size))
      return ExtensionMisbehaved(who_, "returned ", values->length(), " values for ", size,
                                 " rows");
    RETURN_IF_ERROR(CallExtension(who_, [&] { return values->ValidateFull(); }));
    return ArrowReader(result_type_).Read(values->data(), 0, size);
  }

 private:
  std::string who_;
  ArrowWriter writer_;
  LogicalType result_type_;
  bool takes_nulls_;
};

class UserKernel : public ScalarKernel {
 public:
  UserKernel(const std::string& name, ScalarFunction function)
      : bridge_(name, function), evaluate_(std::move(function.evaluate)) {}

  Result<Vector> Evaluate(std::span<const Vector> arguments, size_t size) const override {
    const std::vector<RowIndex> rows = bridge_.Wanted(arguments, size);
    if (rows.empty()) return Vector::Nulls(bridge_.result_type(), size);
    const Batch all{{arguments.begin(), arguments.end()}, size};
    ASSIGN_OR_RETURN(const auto batch, bridge_.Export(rows.size() == size ? all : Take(all, rows)));
    ASSIGN_OR_RETURN(const ArrayPtr values,
                     CallExtension(bridge_.who(), [&] { return evaluate_(*batch); }));
    ASSIGN_OR_RETURN(Vector results, bridge_.Import(values, rows.size()));
    if (rows.size() == size) return results;
    std::vector<RowIndex> places(size, kNoRow);
    for (size_t i = 0; i < rows.size(); ++i) places[rows[i]] = i;
    return TakeOrNull(results, places);
  }

 private:
  ArrowBridge bridge_;
  decltype(ScalarFunction::evaluate) evaluate_;
};

struct UserAggregate {
  Result<StatePtr> MakeState() const {
    ASSIGN_OR_RETURN(StatePtr state,
                     CallExtension(bridge.who(), [&]() -> Result<StatePtr> { return make(); }));
    if (state == nullptr) return ExtensionMisbehaved(bridge.who(), "made no state");
    return state;
  }

  ArrowBridge bridge;
  std::function<StatePtr()> make;
};

class UserAccumulator : public Accumulator {
 public:
  explicit UserAccumulator(std::shared_ptr<const UserAggregate> function)
      : function_(std::move(function)), bridge_(function_->bridge) {}

  void Resize(size_t groups) override { states_.resize(groups); }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    std::vector<RowIndex> rows = bridge_.Wanted(arguments, groups.size());
    if (rows.empty()) return Status::OK();
    const auto group_of = [&](RowIndex row) { return groups[row]; };
    std::ranges::stable_sort(rows, {}, group_of);
    ASSIGN_OR_RETURN(
        const auto batch,
        bridge_.Export(Take(Batch{{arguments.begin(), arguments.end()}, groups.size()}, rows)));
    for (auto first = rows.begin(); first != rows.end();) {
      const auto last = std::ranges::upper_bound(first, rows.end(), groups[*first], {}, group_of);
      RETURN_IF_ERROR(Change(groups[*first], [&](AggregateState* state) {
        return state->Update(*batch->Slice(first - rows.begin(), last - first));
      }));
      first = last;
    }
    return Status::OK();
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    for (size_t i = 0; i < from.size(); ++i) {
      const AggregateState* seen =
          static_cast<const UserAccumulator&>(other).states_[from[i]].get();
      if (seen == nullptr) continue;
      RETURN_IF_ERROR(Change(to[i], [&](AggregateState* state) { return state->Merge(*seen); }));
    }
    return Status::OK();
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    std::vector<Vector> results = {Vector::Nulls(bridge_.result_type(), 0)};
    for (const StatePtr& own : std::span(states_).subspan(first, count)) {
      ASSIGN_OR_RETURN(const StatePtr fresh, own ? StatePtr() : function_->MakeState());
      ASSIGN_OR_RETURN(
          const ArrayPtr value, CallExtension(bridge_.who(), [&]() -> Result<ArrayPtr> {
            ASSIGN_OR_RETURN(const auto scalar, (own ? own : fresh)->Finish());
            if (scalar == nullptr) return nullptr;
            if (scalar->type->id() == arrow::Type::NA)
              return arrow::MakeArrayOfNull(OutputType(bridge_.result_type().ToArrow()), 1);
            return arrow::MakeArrayFromScalar(*scalar, 1);
          }));
      ASSIGN_OR_RETURN(results.emplace_back(), bridge_.Import(value, 1));
    }
    return Concatenate(results);
  }

  // What a state holds is not known.
  size_t bytes() const override { return states_.size() * 64; }

 private:
  template <typename Step>
  Status Change(RowIndex group, Step step) {
    if (states_[group] == nullptr) {
      ASSIGN_OR_RETURN(states_[group], function_->MakeState());
    }
    return CallExtension(bridge_.who(), [&] { return step(states_[group].get()); });
  }

  std::shared_ptr<const UserAggregate> function_;
  const ArrowBridge& bridge_;
  // Null for a group that has seen no rows.
  std::vector<StatePtr> states_;
};

template <typename Function>
Result<BoundFunction> Declare(const std::string& name, const Function& function, bool has_code) {
  if (!has_code || function.result_type == nullptr ||
      std::ranges::count(function.argument_types, nullptr) > 0) {
    return Error(ErrorCode::kInvalidArgument, "function ", Quoted(name), " lacks ",
                 has_code ? "a type" : "its code")
        .ToStatus();
  }
  BoundFunction bound(
      Map(function.argument_types, [](const ArrowType& type) { return LogicalType::Of(type); }),
      LogicalType::Of(function.result_type));
  bound.name = name;
  bound.propagates_null = false;
  bound.can_fail = true;
  return bound;
}

Result<FunctionPtr> AdaptOverload(const std::string& name, ScalarFunction function) {
  ASSIGN_OR_RETURN(BoundFunction bound, Declare(name, function, function.evaluate != nullptr));
  bound.propagates_null = !function.takes_nulls;
  bound.is_volatile = function.is_volatile;
  bound.scalar = std::make_shared<UserKernel>(name, std::move(function));
  return WithBindData(std::move(bound), BindData::UserDefined{});
}

Result<FunctionPtr> AdaptOverload(const std::string& name, AggregateFunction function) {
  ASSIGN_OR_RETURN(BoundFunction bound, Declare(name, function, function.make_state != nullptr));
  const auto shared = std::make_shared<const UserAggregate>(ArrowBridge(name, function),
                                                            std::move(function.make_state));
  bound.aggregate = std::make_shared<const AggregateKernel>(
      [shared] { return std::make_unique<UserAccumulator>(shared); });
  return WithBindData(std::move(bound), BindData::UserDefined{});
}

template <typename Function>
Result<Overloads> AdaptOverloads(const std::string& name, std::vector<Function> given) {
  if (given.empty())
    return Error(ErrorCode::kInvalidArgument, "function ", Quoted(name), " has no signature")
        .ToStatus();
  Overloads overloads;
  for (Function& function : given) {
    ASSIGN_OR_RETURN(FunctionPtr bound, AdaptOverload(name, std::move(function)));
    if (std::ranges::count(overloads, bound->argument_types, &BoundFunction::argument_types) > 0)
      return Error(ErrorCode::kInvalidArgument, SignatureOf(*bound), " is given twice").ToStatus();
    overloads.push_back(std::move(bound));
  }
  return overloads;
}

}  // namespace

AggregateState::~AggregateState() = default;

Result<Overloads> AdaptFunction(const std::string& name, std::vector<ScalarFunction> overloads) {
  return AdaptOverloads(name, std::move(overloads));
}

Result<Overloads> AdaptFunction(const std::string& name, std::vector<AggregateFunction> overloads) {
  return AdaptOverloads(name, std::move(overloads));
}

Result<FunctionPtr> ChooseOverload(const Overloads& overloads, std::span<const Argument> arguments,
                                   const BindContext& context) {
  const std::string signatures = SignaturesOf(overloads);
  const CallSite call{overloads.front()->name, arguments, context, signatures};
  std::map<int, Overloads> by_cost;
  for (const FunctionPtr& overload : overloads) {
    if (const std::optional<int> cost = call.Cost(*overload)) by_cost[*cost].push_back(overload);
  }
  if (by_cost.empty()) return call.Mismatch();
  const Overloads& cheapest = by_cost.begin()->second;
  if (cheapest.size() == 1) return cheapest.front();
  const auto types = Map(arguments, [](const Argument& a) { return a.type.name(); });
  return Error(ErrorCode::kTypeMismatch, "the call ", call.name, "(", JoinTexts(types),
               ") is ambiguous")
      .Detail("these fit equally well: ", SignaturesOf(cheapest))
      .Hint("cast the arguments to the types of the one that you mean")
      .ToStatus();
}

std::string SignaturesOf(const Overloads& overloads) {
  return JoinTexts(Map(overloads, [](const FunctionPtr& f) { return SignatureOf(*f); }), "; ");
}

std::string SignatureOf(const BoundFunction& function) {
  const auto types = Map(function.argument_types, [](const LogicalType& t) { return t.name(); });
  return function.name + "(" + JoinTexts(types) + ")";
}

}  // namespace bowstring
