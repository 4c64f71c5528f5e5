// Planning a call of a table macro.
#include <utility>

#include "binder/macro_scope.h"
#include "functions/session_state.h"
#include "sql/planner.h"

namespace bowstring {

Result<std::optional<Relation>> SqlPlanner::PlanMacro(const ast::TableFunction& function,
                                                      Binder* preceding) {
  using enum ast::DefinitionKind;
  const Name name = QualifiedNameOf(*function.call);
  const BindContext& context = environment_.context;
  if (name.size() == 1 && resolver_->HasUserFunction(FoldCase(name[0].text))) return std::nullopt;
  if (FindDefinition(kTableMacro, name, context) == nullptr) {
    if (name.size() == 1) return std::nullopt;
    return UnknownDefinition(kTableMacro, name, context.session().definitions.get());
  }
  if (function.with_ordinality || function.call->As<syntax::Call>()->has_modifiers()) {
    return Error(ErrorCode::kNotSupported, "a table macro takes nothing but its arguments")
        .ToStatus();
  }
  Binder caller = Builder(environment_, preceding).Scope({}, {"a table macro's argument"});
  ASSIGN_OR_RETURN(const auto call, MatchMacro(kTableMacro, *function.call, &caller));
  if (call->overload == nullptr) return UnknownTable(name.back().text);
  MacroScope scope(*call, &caller);
  const Result<Relation> rows = [&]() -> Result<Relation> {
    RETURN_IF_ERROR(scope.Open({"a table macro"}));
    return SqlPlanner(resolver_, scope.environment()).Plan(*call->overload->query, &scope.binder());
  }();
  RETURN_IF_ERROR(scope.BlameCall(rows.status()));
  ASSIGN_OR_RETURN(Relation named, Builder::Alias(*rows, {.table = call->macro->name.table}));
  return named;
}

}  // namespace bowstring
