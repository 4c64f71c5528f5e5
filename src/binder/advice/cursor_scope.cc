#include "binder/advice/cursor_scope.h"

#include <arrow/type.h>

#include "binder/advice/name_index.h"
#include "binder/binder.h"
#include "binder/macro_scope.h"

namespace bowstring {
namespace {

// Binding the name is the one sure way to learn what it means here.
std::optional<Reference> MeaningOf(Binder* binder, Name name) {
  const std::vector<Diagnostic>& errors = binder->environment().trace->errors;
  const size_t before = errors.size();
  Result<Reference> meaning = binder->BindReference(syntax::Make(syntax::Column{std::move(name)}));
  if (!meaning.ok() || errors.size() > before) return std::nullopt;
  return std::move(*meaning);
}

}  // namespace

CursorScope* CursorIn(const Environment& environment, Span span) {
  CursorScope* const cursor =
      environment.index() != nullptr ? environment.index()->cursor : nullptr;
  if (cursor == nullptr || cursor->is_found) return nullptr;
  return span.begin <= cursor->span.begin && cursor->span.end <= span.end ? cursor : nullptr;
}

void NoteScope(Binder* binder, Span span) {
  CursorScope* const cursor = CursorIn(binder->environment(), span);
  if (cursor == nullptr) return;
  cursor->is_found = true;
  const LookupContext here = binder->Here();
  std::vector<SQLField> parameters;
  for (size_t i = 0; i < here.aliases.size(); ++i) {
    const std::string& name = here.aliases[i];
    if (i > 0 && name == here.aliases[i - 1]) continue;
    const std::optional<Reference> meaning = MeaningOf(binder, {{name}});
    if (!meaning) continue;
    const SQLField field(arrow::field(name, meaning->expr->type().ToArrow()));
    // Only a lambda's parameter has no field. A column of the name would hide an alias.
    if (!meaning->field) {
      parameters.push_back(field);
    } else if (!here.Find(Name{{name}})) {
      cursor->aliases.push_back(field);
    }
  }
  cursor->here.scopes = {{SQLSchema(std::move(parameters))}};
  const MacroScope* const macro = binder->environment().macro;
  for (const Binder* scope = binder; scope != nullptr; scope = scope->outer()) {
    if (macro != nullptr && macro->IsOwn(*scope)) cursor->macro_depth = cursor->here.scopes.size();
    cursor->here.scopes.push_back({scope->columns()});
  }
  if (cursor->qualifier.empty()) return;
  if (const auto value = MeaningOf(binder, cursor->qualifier))
    cursor->structure = value->expr->type();
}

}  // namespace bowstring
