#include "functions/registry.h"

#include <limits>

#include "common/collections.h"
#include "common/identifier.h"
#include "common/strings.h"
#include "common/suggestions.h"
#include "functions/bind_data.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/session_state.h"
#include "functions/user_functions.h"

namespace bowstring {

bool IsOperatorName(std::string_view name) {
  return !name.empty() && name.find_first_not_of("+-*/%|&~<>^") == std::string_view::npos;
}

Status CallSite::Mismatch() const {
  const auto types = Map(arguments, [](const Argument& a) { return a.type.name(); });
  return Error(ErrorCode::kTypeMismatch, IsOperatorName(name) ? "operator " : "function ", name,
               " does not take (", JoinTexts(types), ")")
      .Detail("it is written ", signature)
      .Hint(std::ranges::any_of(arguments, IsWideDecimal, &Argument::type)
                ? "to compute with a decimal of more than 38 digits, cast it to fewer, or to DOUBLE"
                : "")
      .ToStatus();
}

std::optional<int> CallSite::Cost(const BoundFunction& overload) const {
  if (overload.argument_types.size() != size()) return std::nullopt;
  int total = 0;
  for (size_t i = 0; i < size(); ++i) {
    const std::optional<int> cost = ImplicitCastCost(arguments[i], overload.argument_types[i]);
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

Result<BoundFunction> CallSite::Choose(std::span<const BoundFunction> overloads) const {
  const BoundFunction* best = nullptr;
  int best_cost = std::numeric_limits<int>::max();
  for (const BoundFunction& overload : overloads) {
    const std::optional<int> cost = Cost(overload);
    if (!cost || *cost >= best_cost) continue;
    best = &overload;
    best_cost = *cost;
  }
  if (best == nullptr) return Mismatch();
  return BoundFunction(*best);
}

Result<Value> CallSite::Constant(size_t index, const LogicalType& type) const {
  if (index >= size() || !ImplicitCastCost(arguments[index], type)) return Mismatch();
  const auto& literal = arguments[index].literal;
  if (!literal || literal->is_null()) {
    return Error(ErrorCode::kInvalidArgument, "argument ", index + 1, " of ", name,
                 " must be a constant that is not NULL")
        .ToStatus();
  }
  return CastValue(*literal, type, context);
}

std::vector<std::string_view> FunctionDoc::AllNames() const { return SplitText(names, ' '); }

const FunctionRegistry& FunctionRegistry::BuiltIn() {
  // Never destroyed, as a query on another thread may outlive main().
  static const FunctionRegistry* const built_in = [] {
    auto* registry = new FunctionRegistry();
    // In the order of the manual.
    RegisterOperators(registry);
    RegisterMath(registry);

    RegisterStrings(registry);
    RegisterGraphemes(registry);
    RegisterStringDistances(registry);
    RegisterPaths(registry);
    RegisterFormatting(registry);
    RegisterQuantities(registry);
    RegisterPatterns(registry);
    RegisterRegularExpressions(registry);
    RegisterEncodings(registry);
    RegisterDigests(registry);
    RegisterUuids(registry);

    RegisterDatesAndTimes(registry);

    RegisterConditionals(registry);
    RegisterSession(registry);

    RegisterNested(registry);
    RegisterSubscripts(registry);
    RegisterListReshaping(registry);
    RegisterListSearches(registry);
    RegisterListSorting(registry);
    RegisterVectorMath(registry);
    RegisterMaps(registry);
    RegisterStructs(registry);
    RegisterEnums(registry);

    RegisterJson(registry);

    RegisterBasicAggregates(registry);
    RegisterMeans(registry);
    RegisterStatistics(registry);
    RegisterShapeStatistics(registry);
    RegisterPickingAggregates(registry);
    RegisterCollectingAggregates(registry);
    RegisterOrderedSetAggregates(registry);
    RegisterFrequencies(registry);
    RegisterListAggregates(registry);

    RegisterWindows(registry);
    return registry;
  }();
  return *built_in;
}

void FunctionRegistry::BeginCategory(std::string_view category, FunctionKind kind) {
  category_ = category;
  kind_ = kind;
}

void FunctionRegistry::Add(const FunctionDoc& doc, FunctionBinder bind, FunctionId id) {
  const std::vector<std::string_view> names = doc.AllNames();
  entries_.push_back({doc, names[0], kind_, category_, std::move(bind), id});
  for (const std::string_view name : names) by_name_.emplace(name, &entries_.back());
}

void FunctionRegistry::Add(const FunctionDoc& doc, std::vector<BoundFunction> overloads) {
  Add(doc,
      [overloads = std::move(overloads)](const CallSite& call) { return call.Choose(overloads); });
}

void FunctionRegistry::AddUnlisted(std::string_view name, FunctionBinder bind) {
  unlisted_.push_back({{name}, name, FunctionKind::kScalar, {}, std::move(bind), {}});
  by_name_.emplace(name, &unlisted_.back());
}

const FunctionEntry* FunctionRegistry::Find(std::string_view name) const {
  const auto found = by_name_.find(FoldCase(name));
  return found == by_name_.end() ? nullptr : found->second;
}

const SessionState& BindContext::session() const {
  static const SessionState* const none = new SessionState();
  return session_state != nullptr ? *session_state : *none;
}

const Overloads* BindContext::FindUserFunction(std::string_view name) const {
  if (user_functions == nullptr) return nullptr;
  const auto found = user_functions->find(FoldCase(name));
  return found != user_functions->end() ? &found->second : nullptr;
}

std::optional<FunctionKind> FindFunction(std::string_view name, const BindContext& context) {
  if (const Overloads* own = context.FindUserFunction(name))
    return own->front()->scalar ? FunctionKind::kScalar : FunctionKind::kAggregate;
  const FunctionEntry* entry = FunctionRegistry::BuiltIn().Find(name);
  return entry != nullptr ? std::optional(entry->kind) : std::nullopt;
}

Status UnknownFunction(std::string_view name, const BindContext& context, Span span) {
  std::vector<std::string> names;
  if (context.user_functions)
    names = Map(*context.user_functions, [](const auto& entry) { return entry.first; });
  for (const FunctionEntry& entry : FunctionRegistry::BuiltIn().entries()) {
    for (const std::string_view alias : entry.doc.AllNames()) names.emplace_back(alias);
  }
  Error error(ErrorCode::kUnknownFunction, "no function is named ", Quoted(name));
  return Suggest(&error, span, NearestNames(name, names)).At(span).ToStatus();
}

Result<FunctionPtr> BindFunction(std::string_view name, std::span<const Argument> arguments,
                                 const BindContext& context) {
  if (const Overloads* own = context.FindUserFunction(name))
    return ChooseOverload(*own, arguments, context);
  const FunctionEntry* entry = FunctionRegistry::BuiltIn().Find(name);
  if (entry == nullptr) return UnknownFunction(name, context);
  const CallSite call{entry->name, arguments, context, entry->doc.signature};
  ASSIGN_OR_RETURN(BoundFunction function, entry->bind(call));
  if (function.argument_types.size() != arguments.size()) return call.Mismatch();
  function.name = entry->name;
  if (entry->id != FunctionId::kOther) function.id = entry->id;
  return WithBindData(std::move(function),
                      BindData::Registered{std::string(entry->name),
                                           {arguments.begin(), arguments.end()},
                                           context.time_zone,
                                           context.statement_time});
}

}  // namespace bowstring
