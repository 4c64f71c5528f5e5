#include "statements/set.h"

#include "statements/retry.h"

namespace bowstring {

Result<BoundStatement> Bind(const ast::Set& set, const StatementContext&) {
  ASSIGN_OR_RETURN(const std::string initial,
                   WithSpan(SessionOptions().Get(set.name.text), set.name.span));
  return BoundSet{set.name.text, set.value.value_or(initial), set.value_span};
}

Status Execute(const BoundSet& set, Attempt* attempt) { return DryRun(set, attempt->session()); }

Status DryRun(const BoundSet& set, const Session& clone) {
  return WithSpan(clone.Set(set.name, set.value, Setter::kSql), set.value_span);
}

}  // namespace bowstring
