#include "binder/macro_call.h"

#include <algorithm>
#include <array>
#include <utility>

#include "binder/advice/name_index.h"
#include "binder/binder.h"
#include "binder/macro_scope.h"
#include "common/collections.h"
#include "functions/coercion.h"

namespace bowstring {
namespace {

// An overload that has the call's names and number of arguments.
struct MacroCandidate {
  const ast::MacroOverload* overload;
  // The parameter that each argument is for.
  std::vector<size_t> places;
};

std::optional<MacroCandidate> PlaceArguments(const ast::MacroOverload& overload,
                                             const syntax::Node& call) {
  const Name& names = call.As<syntax::Call>()->argument_names;
  const auto& parameters = overload.parameters;
  MacroCandidate candidate{&overload};
  std::vector<bool> is_given(parameters.size());
  for (size_t i = 0; i < call.args.size(); ++i) {
    size_t place = i;
    if (!names.empty() && !names[i].text.empty()) {
      const auto is_named = [&](const ast::MacroParameter& parameter) {
        return EqualsIgnoreCase(parameter.name.text, names[i].text);
      };
      place = std::ranges::find_if(parameters, is_named) - parameters.begin();
    }
    if (place >= parameters.size() || is_given[place]) return std::nullopt;
    is_given[place] = true;
    candidate.places.push_back(place);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!is_given[i] && parameters[i].default_value == nullptr) return std::nullopt;
  }
  return candidate;
}

Status NoOverload(const Definition& macro, const auto&... problem) {
  const auto signature = [&](const ast::MacroOverload& overload) {
    return QuoteIfNeeded(macro.name.table) + overload.parameters_text;
  };
  return Error(ErrorCode::kTypeMismatch, "macro ", QuoteIfNeeded(macro.name.table), problem...)
      .Detail("it is written ", JoinTexts(Map(macro.overloads, signature), "; "))
      .ToStatus();
}

Result<std::vector<MacroCandidate>> CandidatesFor(const Definition& macro,
                                                  const syntax::Node& call) {
  const Name& names = call.As<syntax::Call>()->argument_names;
  for (size_t i = 1; i < names.size(); ++i) {
    if (names[i - 1].text.empty() || !names[i].text.empty()) continue;
    return Error(ErrorCode::kInvalidQuery, "an argument without a name cannot follow a named one")
        .At(call.args[i]->span)
        .ToStatus();
  }
  std::vector<MacroCandidate> candidates;
  for (const ast::MacroOverload& overload : macro.overloads) {
    if (auto placed = PlaceArguments(overload, call)) candidates.push_back(std::move(*placed));
  }
  if (!candidates.empty() || macro.overloads.empty()) return candidates;
  if (!names.empty()) return NoOverload(macro, " does not take arguments of these names");
  return NoOverload(macro, " does not take ", call.args.size(),
                    call.args.size() == 1 ? " argument" : " arguments");
}

Result<std::optional<int>> CostOfCandidate(const MacroCandidate& candidate,
                                           const std::vector<ExprPtr>& arguments,
                                           const BindContext& context) {
  // Dearer than a wider type, but cheaper than reading a string literal as another type.
  constexpr int kUntypedCost = 6;
  int total = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::optional<int> cost = kUntypedCost;
    if (const auto& written = candidate.overload->parameters[candidate.places[i]].type) {
      ASSIGN_OR_RETURN(const LogicalType type, ResolveType(*written, context));
      cost = ArgumentCost(arguments[i], type);
    }
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

Result<const MacroCandidate*> ChooseOverload(const Definition& macro,
                                             const std::vector<MacroCandidate>& candidates,
                                             const std::vector<ExprPtr>& arguments,
                                             const BindContext& context) {
  const MacroCandidate* best = nullptr;
  int least = 0;
  bool is_tied = false;
  for (const MacroCandidate& candidate : candidates) {
    ASSIGN_OR_RETURN(const auto cost, CostOfCandidate(candidate, arguments, context));
    if (!cost || (best != nullptr && *cost > least)) continue;
    is_tied = best != nullptr && *cost == least;
    if (!is_tied) best = &candidate;
    least = *cost;
  }
  // A bare NULL is of every type, and takes the first overload as it does for a function.
  const auto is_untyped = [](const ExprPtr& e) { return IsNull(e->type()); };
  if (best != nullptr && (!is_tied || std::ranges::any_of(arguments, is_untyped))) return best;
  return NoOverload(macro, is_tied ? " has several overloads that take (" : " does not take (",
                    JoinTexts(Map(arguments, [](const ExprPtr& e) { return e->type().name(); })),
                    ")");
}

Result<std::optional<MacroCall>> BindMacroArguments(const Definition& macro,
                                                    const syntax::Node& call, Binder* caller) {
  ASSIGN_OR_RETURN(const auto candidates, CandidatesFor(macro, call));
  // With a choice, the types of the arguments may end the recursion.
  const MacroScope* enclosing = caller->environment().macro;
  if (candidates.size() == 1 && enclosing && enclosing->IsExpanding(*candidates[0].overload)) {
    return Error(ErrorCode::kLimitExceeded, "macro ", QuoteIfNeeded(macro.name.table),
                 " would call itself without end")
        .ToStatus();
  }
  const size_t before = caller->stand_ins();
  ASSIGN_OR_RETURN(const auto arguments, TryMap(call.args, [&](const syntax::NodePtr& arg) {
                     return caller->Bind(arg);
                   }));
  if (NameIndex* index = caller->environment().index()) {
    index->Add({call.As<syntax::Call>()->name.span,
                NameUse::Role::kName,
                {Symbol::Kind::kMacro, macro.name}});
  }
  MacroCall matched{.macro = &macro, .span = call.span};
  if (candidates.empty() || caller->stand_ins() > before) return matched;
  ASSIGN_OR_RETURN(const MacroCandidate* chosen,
                   ChooseOverload(macro, candidates, arguments, caller->context()));
  matched.overload = chosen->overload;
  matched.arguments.resize(chosen->overload->parameters.size());
  for (size_t i = 0; i < arguments.size(); ++i) matched.arguments[chosen->places[i]] = arguments[i];
  return matched;
}

}  // namespace

Name QualifiedNameOf(const syntax::Node& call) {
  const syntax::Call& own = *call.As<syntax::Call>();
  const auto* qualifier = own.is_chained ? call.args[0]->As<syntax::Column>() : nullptr;
  Name name = qualifier != nullptr ? qualifier->name : Name();
  name.push_back(own.name);
  return name;
}

syntax::NodePtr WithoutQualifier(const syntax::Node& call) {
  syntax::Call plain = *call.As<syntax::Call>();
  plain.is_chained = false;
  if (!plain.argument_names.empty()) plain.argument_names.erase(plain.argument_names.begin());
  return syntax::Make(std::move(plain), {call.args.begin() + 1, call.args.end()}, call.span);
}

Result<std::optional<MacroCall>> MatchMacro(ast::DefinitionKind kind, const syntax::Node& call,
                                            Binder* caller) {
  const BindContext& context = caller->context();
  const Name name = QualifiedNameOf(call);
  if (const Definition* macro = name.size() > 1 ? FindDefinition(kind, name, context) : nullptr)
    return BindMacroArguments(*macro, *WithoutQualifier(call), caller);
  const Definition* macro = FindDefinition(kind, {&name.back(), 1}, context);
  if (macro == nullptr ||
      (kind == ast::DefinitionKind::kMacro && context.FindUserFunction(name.back().text)))
    return std::nullopt;
  return BindMacroArguments(*macro, call, caller);
}

std::optional<int> ArgumentCost(const ExprPtr& value, const LogicalType& type) {
  constexpr int kNarrowedLiteralCost = 4;
  const Argument argument = ArgumentOf(value);
  if (const auto cost = ImplicitCastCost(argument, type)) return cost;
  if (!argument.literal) return std::nullopt;
  // As in a comparison, a literal takes any type that holds it exactly.
  const Result<LogicalType> compared = ComparisonType(std::array{argument, Argument{type}});
  return compared.ok() && *compared == type ? std::optional(kNarrowedLiteralCost) : std::nullopt;
}

}  // namespace bowstring
