// Small operations on ranges that read better than their loops.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/error.h"

namespace bowstring {

template <typename Range, typename Function>
auto Map(const Range& range, Function&& function) {
  std::vector<std::decay_t<decltype(function(*std::begin(range)))>> mapped;
  mapped.reserve(std::size(range));
  for (const auto& item : range) mapped.push_back(function(item));
  return mapped;
}

// For a function that returns a Result. Stops at the first failure.
template <typename Range, typename Function,
          typename Item = std::invoke_result_t<
              Function, decltype(*std::begin(std::declval<const Range&>()))>::ValueType>
Result<std::vector<Item>> TryMap(const Range& range, Function&& function) {
  std::vector<Item> mapped;
  mapped.reserve(std::size(range));
  for (const auto& item : range) {
    ASSIGN_OR_RETURN(Item value, function(item));
    mapped.push_back(std::move(value));
  }
  return mapped;
}

template <typename T, typename Range>
void Extend(std::vector<T>* items, const Range& more) {
  items->insert(items->end(), std::begin(more), std::end(more));
}

inline std::string JoinTexts(const std::vector<std::string>& texts,
                             std::string_view separator = ", ") {
  std::string joined;
  for (size_t i = 0; i < texts.size(); ++i) joined.append(i == 0 ? "" : separator).append(texts[i]);
  return joined;
}

// Calls a function when its scope ends, however that happens.
template <typename Function>
class OnExit {
 public:
  explicit OnExit(Function function) : function_(std::move(function)) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() { function_(); }

 private:
  Function function_;
};

// One visitor for std::visit, from a lambda for each alternative.
template <typename... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

}  // namespace bowstring
