#include "tools/checker.h"

#include "binder/builder.h"
#include "common/collections.h"
#include "runtime/cancellation.h"
#include "statements/statements.h"
#include "tools/qualify.h"
#include "types/enum.h"

namespace bowstring {
namespace {

using TextPtr = std::shared_ptr<const std::string>;

// What a statement would create, as far as that shows even if the rest of it is no SQL.
struct CreatedName {
  explicit CreatedName(const std::vector<Token>& tokens) {
    auto token = tokens.begin();
    const auto skip = [&](std::initializer_list<std::string_view> keys) {
      const auto first = token;
      while (std::ranges::count(keys, token->key) > 0) ++token;
      return token != first;
    };
    if (!skip({"create"})) return;
    replaces = skip({"or", "replace"});
    skip({"temp", "temporary", "external"});
    is_view = skip({"view"});
    if (skip({"type"})) kinds = {ast::DefinitionKind::kType};
    if (kinds.empty() && skip({"macro", "function"}))
      kinds = {ast::DefinitionKind::kMacro, ast::DefinitionKind::kTableMacro};
    if (!is_view && kinds.empty() && !skip({"table"})) return;
    skip({"if", "not", "exists"});
    while (token->kind == Token::Kind::kWord || token->kind == Token::Kind::kQuotedName) {
      name.push_back({(token++)->text});
      if (!skip({"."})) break;
    }
  }

  // So that the statements which use it are not blamed for the one that failed to make it.
  void DeclareUnknown(Catalog* catalog) const {
    const Result<Qualifier> place = name.empty() ? Status::Invalid("") : catalog->Locate(name);
    if (!place.ok()) return;
    const auto on_conflict = replaces ? ast::OnConflict::kReplace : ast::OnConflict::kIgnore;
    for (const ast::DefinitionKind kind : kinds) {
      std::ignore =
          catalog->Define({*place, kind, {}, LogicalType::Enum(EnumLabels::Make({}))}, on_conflict);
    }
    if (!kinds.empty()) return;
    const auto table = std::make_shared<MemoryTable>(UnknownColumns());
    TableEntry entry{*place, table};
    if (is_view) entry.content = BoundQuery{Builder::Scan(table, {})};
    std::ignore = catalog->Add(entry, on_conflict);
  }

  Name name;
  // Empty for a table or view.
  std::vector<ast::DefinitionKind> kinds;
  bool is_view = false;
  bool replaces = false;
};

// Calls `visit` with the tokens and the trace of each statement.
template <typename Visit>
void TraceScript(const Session& session, const TextPtr& text, Visit visit) {
  for (size_t position = 0; position < text->size();) {
    const std::vector<Token> tokens = LexStatement(*text, &position);
    if (tokens.size() == 1) continue;
    NameTrace trace;
    const Status status = Guarded([&] {
      RETURN_IF_ERROR(CheckTextSize(*text));
      const auto task = session.StartTask();
      const CurrentQuery current(task.get());
      ASSIGN_OR_RETURN(const ast::Statement statement, ParseInSession(session, *text, tokens));
      return CheckStatement(session, statement, text, &trace);
    });
    if (!status.ok()) trace.Report(status);
    if (!trace.errors.empty() || trace.has_unknown_table || trace.stand_ins > 0) {
      CreatedName created(tokens);
      // It may have been made after all, with stand-ins for some columns.
      created.replaces |= status.ok() && !created.is_view;
      // A macro's parameters are stand-ins too.
      if (created.kinds.empty() || !trace.errors.empty())
        created.DeclareUnknown(&session.catalog());
    }
    for (Diagnostic& error : trace.errors) {
      if (error.source == nullptr) error.source = text;
      if (error.span.empty() && error.source == text) error.span = tokens[0].span;
    }
    visit(tokens, std::move(trace));
  }
}

std::optional<Diagnostic> WarningFor(const NameTrace::BareName& use, const TextPtr& text) {
  if (!use.is_outer && !use.has_rivals) return std::nullopt;
  const std::string name = Quoted(use.name.text);
  Error warning =
      use.is_outer
          ? Error(ErrorCode::kOuterColumn, "column ", name, " is taken from the outer query")
                .Detail("the subquery has no such column; if it gains one, the name will mean that")
          : Error(ErrorCode::kUnqualifiedColumn, "column ", name, " has no qualifier")
                .Detail("a new column of that name in another table would make it ambiguous");
  const Span span = use.name.span;
  warning.At(span);
  if (use.is_outer) warning.AlsoAt(use.place, "it is from here");
  if (use.qualifier) {
    const std::string qualified =
        *use.qualifier + "." + text->substr(span.begin, span.end - span.begin);
    warning.Hint(use.is_outer ? "if that is meant, write " : "write ", qualified)
        .Offer(span, qualified);
  } else if (use.is_merged_key) {
    warning.Hint("write the key of one side, or coalesce those of both");
  } else {
    warning.Hint("give its table an alias of its own, and qualify it with that");
  }
  return Diagnostic::From(WithSource(warning.ToStatus(), text));
}

}  // namespace

std::vector<Diagnostic> CheckScript(const Session& clone, std::string_view script) {
  const auto text = std::make_shared<const std::string>(script);
  std::vector<Diagnostic> all;
  TraceScript(clone, text, [&](const std::vector<Token>&, NameTrace trace) {
    for (const NameTrace::BareName& use : trace.bare_names) {
      // The name might as well be of the table that is not known.
      if (trace.has_unknown_table) break;
      if (auto warning = WarningFor(use, text)) trace.errors.push_back(std::move(*warning));
    }
    Extend(&trace.errors, trace.warnings);
    SortAndMerge(&trace.errors);
    Extend(&all, trace.errors);
  });
  return all;
}

Result<std::string> QualifyScript(const Session& clone, std::string_view script) {
  const auto text = std::make_shared<const std::string>(script);
  Status status;
  std::vector<Fix> insertions;
  TraceScript(clone, text, [&](const std::vector<Token>& tokens, NameTrace trace) {
    std::erase_if(trace.errors,
                  [](auto& error) { return error.code == ErrorCode::kDuplicateOutput; });
    SortAndMerge(&trace.errors);
    if (!trace.errors.empty()) status &= trace.errors[0].ToStatus();
    // A name might be of the table whose columns are not known.
    if (trace.has_unknown_table) return;
    Extend(&insertions, Qualifications(trace, tokens, clone.options().duplicate_output_names));
  });
  RETURN_IF_ERROR(status);
  std::string qualified;
  size_t copied = 0;
  for (const Fix& insertion : insertions) {
    qualified += text->substr(copied, insertion.span.begin - copied) + insertion.replacement;
    copied = insertion.span.begin;
  }
  return qualified + text->substr(copied);
}

}  // namespace bowstring
