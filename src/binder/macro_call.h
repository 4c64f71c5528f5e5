// Matching a call with a macro: which macro it names, which overload, and each parameter's value.
#pragma once

#include <optional>
#include <vector>

#include "binder/definitions.h"
#include "plan/bound_expr.h"

namespace bowstring {

class Binder;

struct MacroCall {
  const Definition* macro = nullptr;
  // Null if the macro or an argument stands in for a fault.
  const ast::MacroOverload* overload = nullptr;
  // One for each parameter, bound in the caller's scope. Null where the default applies.
  std::vector<ExprPtr> arguments{};
  Span span{};
};

// The parser reads `a.b.f(x)` as f(a.b, x). This is a.b.f, or just f if it cannot be such a name.
Name QualifiedNameOf(const syntax::Node& call);
// The same call as `f(x)`.
syntax::NodePtr WithoutQualifier(const syntax::Node& call);

// Nothing if the call names no macro of this kind. A macro of the schema `s` wins over `s.f()` as a
// chained call, and one of the program's functions wins over a macro.
Result<std::optional<MacroCall>> MatchMacro(ast::DefinitionKind kind, const syntax::Node& call,
                                            Binder* caller);

// How far a value is from the type of a parameter. Nothing if it needs an explicit cast.
std::optional<int> ArgumentCost(const ExprPtr& value, const LogicalType& type);

}  // namespace bowstring
