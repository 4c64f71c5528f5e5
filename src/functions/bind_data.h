// The identity of a bound function: which function it is, and all that it was bound with.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "functions/aggregate/accumulator.h"
#include "functions/cast.h"
#include "functions/function.h"

namespace bowstring {

// With the function's argument and result types, this is enough to tell two functions apart, to
// write a call as SQL, and to bind the very same function in another process. A time zone or time
// is that of the statement that bound the function, which may be a view's.
struct BindData {
  // One of the program's own functions.
  struct UserDefined {};

  // An entry of the FunctionRegistry. The arguments are those that the binder saw: before their
  // casts, and with their literals.
  struct Registered {
    std::string name;
    std::vector<Argument> arguments;
    std::string time_zone;
    int64_t statement_time;
  };

  struct Cast {
    CastMode mode;
    std::string time_zone;
  };

  struct NullIf {
    std::string time_zone;
  };

  // BETWEEN of a volatile value, which has to be computed once.
  struct Between {};

  // The check that a scalar subquery has at most one row.
  struct OnlyRow {};

  // The partial or the final step of an aggregate. See aggregate/partial.h.
  struct AggregateStep {
    bool is_final;
    FunctionPtr aggregate;
    AggregateModifiers modifiers;
  };

  // GROUPING or UNNEST, which the SQL printer puts back into expressions. It has no kernel.
  struct SpecialForm {
    std::string name;
  };

  using Origin = std::variant<UserDefined, Registered, Cast, NullIf, Between, OnlyRow,
                              AggregateStep, SpecialForm>;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&origin);
  }
  template <typename T>
  bool Is() const {
    return std::holds_alternative<T>(origin);
  }

  Origin origin;
};

// The last step of binding. Every FunctionPtr is made here.
FunctionPtr WithBindData(BoundFunction function, BindData::Origin origin);

}  // namespace bowstring
