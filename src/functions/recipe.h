// How a function was bound, so that another process can bind the very same one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "functions/function.h"

namespace bowstring {

// The arguments are those that the binder saw: before their casts, and with their literals. The
// zone and the time are those of the statement that bound it, which may be a view's.
struct Recipe {
  enum class Kind : uint8_t { kNamed, kCast, kTryCast, kNullIf };

  Kind kind = Kind::kNamed;
  std::string name;
  std::vector<Argument> arguments;
  std::string time_zone;
  int64_t statement_time = 0;
};

FunctionPtr WithRecipe(BoundFunction function, Recipe recipe);

// Null for the program's own functions, and for those that their name and types tell all about.
const Recipe* RecipeOf(const FunctionPtr& function);

}  // namespace bowstring
