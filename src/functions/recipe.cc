#include "functions/recipe.h"

namespace bowstring {
namespace {

// The recipe lies in the pointer's control block, so a function that is changed in a copy has none.
struct RecipeKeeper {
  Recipe recipe;

  void operator()(const BoundFunction* function) const { delete function; }
};

}  // namespace

FunctionPtr WithRecipe(BoundFunction function, Recipe recipe) {
  return {new BoundFunction(std::move(function)), RecipeKeeper{std::move(recipe)}};
}

const Recipe* RecipeOf(const FunctionPtr& function) {
  const auto* keeper = std::get_deleter<RecipeKeeper>(function);
  return keeper != nullptr ? &keeper->recipe : nullptr;
}

}  // namespace bowstring
