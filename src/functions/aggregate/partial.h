// An aggregate in two steps, between which its states are a column that can go to another process.
#pragma once

#include <span>

#include "functions/function.h"

namespace bowstring {

// What an accumulator also is if its states may be plain words.
class PlainStates {
 public:
  virtual ~PlainStates() = default;

  // Of 64 bits, for each state. None if a state points to other memory.
  virtual size_t words() const = 0;
  virtual const void* state_bytes() const = 0;
  // Adds the states that lie one after another in `words` to these groups.
  virtual void MergeWords(std::span<const int64_t> words, Selection groups) = 0;
};

// Whether the two below take this aggregate.
bool HasPlainStates(const BoundFunction& aggregate);

// Takes the aggregate's arguments, and gives its state.
FunctionPtr BindPartial(const FunctionPtr& aggregate);
// Takes such states, and gives the aggregate's result.
FunctionPtr BindFinal(const FunctionPtr& aggregate);

struct AggregateStep {
  bool is_final = false;
  // Null unless the function is one of the two above.
  FunctionPtr aggregate;
};
AggregateStep StepOf(const BoundFunction& function);

}  // namespace bowstring
