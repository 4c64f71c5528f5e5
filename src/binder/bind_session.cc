// Binding what depends on the session: `/` under integer_division, and bare words such as
// current_user.
#include <algorithm>
#include <array>
#include <utility>

#include <arrow/type.h>

#include "binder/binder.h"
#include "functions/session_state.h"

namespace bowstring {

Result<ExprPtr> Binder::MakeInfixCall(const syntax::Node& infix, Args sides) const {
  const std::string& name = infix.As<syntax::Call>()->name.text;
  ASSIGN_OR_RETURN(ExprPtr bound, MakeCall(name, sides, context(), infix.span));
  // Only integers have an exact quotient.
  if (name != "/" || !IsExactNumber(bound->type())) return bound;
  if (!context().session().options.integer_division)
    return MakeCall("fdiv", std::move(sides), {context().time_zone}, infix.span);
  NameTrace* const trace = environment_.trace;
  const auto is_unknown = [](const ExprPtr& side) { return IsNull(side->type()); };
  if (trace == nullptr || LiteralOf(bound) != nullptr || std::ranges::any_of(sides, is_unknown))
    return bound;
  // Once the first `/` of a chain is mended, the others divide a DOUBLE.
  if (trace->divisions.empty() || infix.span.empty() ||
      trace->divisions.back().span.begin != infix.span.begin)
    trace->divisions.push_back({infix.span, infix.args[0]->span.end});
  return bound;
}

std::optional<Reference> Binder::BindSessionKeyword(NameParts name) const {
  constexpr auto kKeywords = std::to_array<std::string_view>(
      {"current_catalog", "current_role", "current_schema", "current_user", "session_user", "user",
       "localtime", "localtimestamp"});
  const std::string word = FoldCase(name[0].text);
  if (name.size() > 1 || std::ranges::count(kKeywords, word) == 0) return std::nullopt;
  // A name in quotes or of a DataFrame is a column's. A macro's were checked when it was created.
  const Span span = name[0].span;
  if (span.empty() ? environment_.macro == nullptr : span.end - span.begin != word.size())
    return std::nullopt;
  // Beside a table, `user` most likely means a column that the table lacks.
  for (const Binder* scope = this; word == "user" && scope != nullptr; scope = scope->outer_) {
    if (scope->columns_.num_fields() > 0) return std::nullopt;
  }
  const Result<ExprPtr> value = MakeCall(word.starts_with("local") ? "current_" + word : word, {},
                                         {context().time_zone, context().statement_time}, span);
  if (!value.ok()) return std::nullopt;
  return Reference{*value, SQLField(arrow::field(word, (*value)->type().ToArrow()))};
}

}  // namespace bowstring
