// An accumulator from a plain struct that is the state of one group:
//
//   struct Sum {
//     void Add(double value);  // Never sees a NULL.
//     void Merge(const Sum& other);
//   };
//   Accumulate<Sum, double>([](const Sum& sum) { return ...; })
//
// A state that allocates also has `size_t heap_bytes() const`. One that is trivially copyable holds
// no pointer, as its bytes go from process to process.
#pragma once

#include <vector>

#include "functions/aggregate/accumulator.h"
#include "functions/vectorize.h"

namespace bowstring {

// Between states that lie one after another, each of so many 64-bit words, and a struct vector.
Vector ToWords(const void* states, size_t words, size_t count);
Buffer FromWords(const Vector& structs);

// All but Finish, so that functions that differ only there share this code.
template <typename State, typename... Args>
class StateAccumulator : public Accumulator {
 public:
  using Finisher = std::function<Result<Vector>(std::span<const State>)>;

  explicit StateAccumulator(Finisher finish) : finish_(std::move(finish)) {}

  void Resize(size_t groups) override {
    if (groups * sizeof(State) > buffer_.size()) {
      const size_t bytes = std::max(groups, 2 * size_) * sizeof(State);
      if constexpr (std::is_trivially_copyable_v<State>) {
        buffer_ = buffer_.Enlarged(size_ * sizeof(State), bytes);
      } else {
        Buffer larger = Buffer::Allocate(bytes);
        std::uninitialized_move_n(states(), size_, larger.as<State>());
        std::destroy_n(states(), size_);
        buffer_ = std::move(larger);
      }
    }
    for (; size_ < groups; ++size_) std::construct_at(states() + size_);
  }

  ~StateAccumulator() override { std::destroy_n(states(), size_); }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    State* __restrict all = states();
    const RowIndex* ids = groups.data();
    AddRows(
        arguments, groups.size(), [=](size_t row) -> State& { return all[ids[row]]; },
        std::index_sequence_for<Args...>());
    return Status::OK();
  }

  Status UpdateOneGroup(std::span<const Vector> arguments, Selection groups) override {
    State state = std::move(states()[groups[0]]);  // A local stays in registers.
    AddRows(
        arguments, groups.size(), [&](size_t) -> State& { return state; },
        std::index_sequence_for<Args...>());
    states()[groups[0]] = std::move(state);
    return Status::OK();
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    const State* source = static_cast<const StateAccumulator&>(other).states();
    State* target = states();
    for (size_t i = 0; i < from.size(); ++i)
      Change(target[to[i]], [&](State& state) { state.Merge(source[from[i]]); });
    return Status::OK();
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    return finish_({states() + first, count});
  }

  size_t bytes() const override { return buffer_.size() + heap_bytes_; }

  // A plain state is a struct of its words.
  std::optional<LogicalType> state_type() const override {
    std::vector<LogicalType::Field> words;
    for (size_t i = 0; i < kWords; ++i) words.push_back({Concat("w", i), LogicalType::BigInt()});
    return kWords > 0 ? std::optional(LogicalType::Struct(words)) : std::nullopt;
  }

  Result<Vector> ExportStates(size_t first, size_t count) const override {
    return ToWords(states() + first, kWords, count);
  }

  Status ImportStates([[maybe_unused]] const Vector& words,
                      [[maybe_unused]] Selection groups) override {
    if constexpr (kWords > 0) {
      const Buffer imported = FromWords(words);
      for (size_t i = 0; i < groups.size(); ++i) states()[groups[i]].Merge(imported.as<State>()[i]);
    }
    return Status::OK();
  }

 protected:
  State* states() const { return buffer_.as<State>(); }

  [[gnu::always_inline]] void Change(State& state, const auto& change) {
    if constexpr (requires { state.heap_bytes(); }) {
      heap_bytes_ -= state.heap_bytes();
      change(state);
      heap_bytes_ += state.heap_bytes();
    } else {
      change(state);
    }
  }

 private:
  static constexpr size_t kBytes = sizeof(State);
  static constexpr size_t kWords =
      std::is_trivially_copyable_v<State> && kBytes % sizeof(int64_t) == 0
          ? kBytes / sizeof(int64_t)
          : 0;

  template <typename StateOf, size_t... I>
  void AddRows([[maybe_unused]] std::span<const Vector> arguments, size_t size, StateOf state_of,
               std::index_sequence<I...>) {
    [[maybe_unused]] const std::tuple values{
        arguments[I].values<typename SqlType<Args>::Held>()...};
    [[maybe_unused]] const std::array<const uint8_t*, sizeof...(I)> valid{
        arguments[I].validity()...};
    const auto add = [&](size_t row) {
      Change(state_of(row), [&](State& state) { state.Add(std::get<I>(values)[row]...); });
    };
    if (((valid[I] == nullptr) && ...)) {
      for (size_t row = 0; row < size; ++row) add(row);
      return;
    }
    for (size_t row = 0; row < size; ++row) {
      if (((valid[I] == nullptr || valid[I][row] != 0) && ...)) add(row);
    }
  }

  Finisher finish_;
  Buffer buffer_;
  size_t size_ = 0;
  size_t heap_bytes_ = 0;
};

// `finish` gives a group's result from its state, in any form that Vectorize takes.
template <typename State, typename... Args, typename Finish>
BoundFunction Accumulate(Finish finish) {
  using Writer = ResultWriter<std::invoke_result_t<Finish, const State&>>;
  const auto finish_all = [finish](std::span<const State> states) {
    Writer writer(states.size());
    for (size_t i = 0; i < states.size(); ++i) {
      if (!writer.Write(i, finish(states[i]))) break;
    }
    return writer.Finish({});
  };
  return MakeAggregate({SqlType<Args>::Get()...}, Writer::Type(),
                       {[=]() -> std::unique_ptr<Accumulator> {
                         return std::make_unique<StateAccumulator<State, Args...>>(finish_all);
                       }});
}

}  // namespace bowstring
