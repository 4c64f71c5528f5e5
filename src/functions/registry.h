// The table of built-in functions: their names, their manual entries and how each is bound.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "functions/function.h"

namespace bowstring {

// A call that is being bound.
struct CallSite {
  // The canonical name, whichever alias was written.
  std::string_view name;
  std::span<const Argument> arguments;
  const BindContext& context;
  // The entry's signatures, for messages.
  std::string_view signature;

  size_t size() const { return arguments.size(); }
  const LogicalType& type(size_t index) const { return arguments[index].type; }

  // The type_mismatch for arguments that the function does not take.
  Status Mismatch() const;

  // What the implicit casts to the overload's types cost. Nothing if it does not take the call.
  std::optional<int> Cost(const BoundFunction& overload) const;

  // The overload that needs the cheapest implicit casts, or the first of several.
  Result<BoundFunction> Choose(std::span<const BoundFunction> overloads) const;

  // An argument that has to be a constant, such as the part in date_part('year', d).
  Result<Value> Constant(size_t index, const LogicalType& type) const;
};

// Chooses the types and the kernel. The registry fills in the name.
using FunctionBinder = std::function<Result<BoundFunction>(const CallSite& call)>;

// A function's entry in docs/functions.md. Every text is a string literal.
struct FunctionDoc {
  // In lower case, separated by spaces: the canonical name, then its aliases.
  std::string_view names;
  // Several are separated by "; ".
  std::string_view signature;
  std::string_view description;
  // What follows SELECT in a query with one column, such as "sum(x) FROM range(4) t(x)".
  std::string_view example;
  // The example's values cast to VARCHAR, or NULL, with ", " between rows.
  std::string_view expected;

  // The canonical name first.
  std::vector<std::string_view> AllNames() const;
};

struct FunctionEntry {
  FunctionDoc doc;
  std::string_view name;
  FunctionKind kind;
  std::string_view category;
  FunctionBinder bind;
  FunctionId id;
};

//   registry->BeginCategory("Statistics", FunctionKind::kAggregate);
//   registry->Add({"avg mean", "avg(x)", "The mean.", "avg(x) FROM range(4) t(x)", "1.5"},
//                 BindAvg);
class FunctionRegistry {
 public:
  // Every built-in function. Made on first use and never changed.
  static const FunctionRegistry& BuiltIn();

  // Applies to the functions that are added after it.
  void BeginCategory(std::string_view category, FunctionKind kind = FunctionKind::kScalar);

  void Add(const FunctionDoc& doc, FunctionBinder bind, FunctionId id = FunctionId::kOther);
  void Add(const FunctionDoc& doc, std::vector<BoundFunction> overloads);
  // A scalar function that only the optimizer calls. It is not among entries().
  void AddUnlisted(std::string_view name, FunctionBinder bind);

  // Null if no function has this name or alias, in any case.
  const FunctionEntry* Find(std::string_view name) const;
  const std::deque<FunctionEntry>& entries() const { return entries_; }

 private:
  std::deque<FunctionEntry> entries_;
  std::deque<FunctionEntry> unlisted_;
  std::unordered_map<std::string_view, const FunctionEntry*> by_name_;
  std::string_view category_;
  FunctionKind kind_ = FunctionKind::kScalar;
};

// scalar
[[gnu::cold]] void RegisterOperators(FunctionRegistry* registry);
[[gnu::cold]] void RegisterMath(FunctionRegistry* registry);
[[gnu::cold]] void RegisterConditionals(FunctionRegistry* registry);
[[gnu::cold]] void RegisterSession(FunctionRegistry* registry);

// text
[[gnu::cold]] void RegisterStrings(FunctionRegistry* registry);
[[gnu::cold]] void RegisterGraphemes(FunctionRegistry* registry);
[[gnu::cold]] void RegisterStringDistances(FunctionRegistry* registry);
[[gnu::cold]] void RegisterPaths(FunctionRegistry* registry);
[[gnu::cold]] void RegisterFormatting(FunctionRegistry* registry);
[[gnu::cold]] void RegisterQuantities(FunctionRegistry* registry);
[[gnu::cold]] void RegisterPatterns(FunctionRegistry* registry);
[[gnu::cold]] void RegisterRegularExpressions(FunctionRegistry* registry);
[[gnu::cold]] void RegisterEncodings(FunctionRegistry* registry);
[[gnu::cold]] void RegisterDigests(FunctionRegistry* registry);
[[gnu::cold]] void RegisterUuids(FunctionRegistry* registry);

// temporal
[[gnu::cold]] void RegisterDatesAndTimes(FunctionRegistry* registry);

// nested
[[gnu::cold]] void RegisterNested(FunctionRegistry* registry);
[[gnu::cold]] void RegisterSubscripts(FunctionRegistry* registry);
[[gnu::cold]] void RegisterListReshaping(FunctionRegistry* registry);
[[gnu::cold]] void RegisterListSearches(FunctionRegistry* registry);
[[gnu::cold]] void RegisterListSorting(FunctionRegistry* registry);
[[gnu::cold]] void RegisterVectorMath(FunctionRegistry* registry);
[[gnu::cold]] void RegisterMaps(FunctionRegistry* registry);
[[gnu::cold]] void RegisterStructs(FunctionRegistry* registry);
[[gnu::cold]] void RegisterEnums(FunctionRegistry* registry);

// json
[[gnu::cold]] void RegisterJson(FunctionRegistry* registry);

// aggregate
[[gnu::cold]] void RegisterBasicAggregates(FunctionRegistry* registry);
[[gnu::cold]] void RegisterStatistics(FunctionRegistry* registry);
[[gnu::cold]] void RegisterPickingAggregates(FunctionRegistry* registry);
[[gnu::cold]] void RegisterCollectingAggregates(FunctionRegistry* registry);
[[gnu::cold]] void RegisterOrderedSetAggregates(FunctionRegistry* registry);
[[gnu::cold]] void RegisterMeans(FunctionRegistry* registry);
[[gnu::cold]] void RegisterShapeStatistics(FunctionRegistry* registry);
[[gnu::cold]] void RegisterFrequencies(FunctionRegistry* registry);
[[gnu::cold]] void RegisterListAggregates(FunctionRegistry* registry);

// window
[[gnu::cold]] void RegisterWindows(FunctionRegistry* registry);

}  // namespace bowstring
