#include "binder/advice/rewrites.h"

#include <algorithm>
#include <unordered_set>

#include "binder/advice/lookup_context.h"

namespace bowstring {
namespace {

// The first of name_n that is not taken, for n above `*number`, which becomes that n.
std::string NextNumbered(const std::string& name, const NameTest& is_taken, int* number) {
  for (;;) {
    std::string numbered = Concat(name, "_", ++*number);
    if (!is_taken(numbered)) return numbered;
  }
}

NameTest IsColumnOf(const SQLSchema& scope) {
  return [&scope](const std::string& name) { return !scope.IndicesNamed(name).empty(); };
}

}  // namespace

std::string TextAt(const std::string& source, Span span) {
  return source.substr(span.begin, span.end - span.begin);
}

Fix Merged(const std::string& source, std::vector<Fix> edits, std::string description) {
  std::ranges::sort(edits, {}, [](const Fix& edit) { return edit.span.begin; });
  Fix merged{{edits[0].span.begin, edits[0].span.begin}, "", std::move(description)};
  for (const Fix& edit : edits) {
    merged.replacement += TextAt(source, {merged.span.end, edit.span.begin}) + edit.replacement;
    merged.span.end = edit.span.end;
  }
  return merged;
}

std::string UnusedName(const std::string& name, const NameTest& is_taken) {
  int number = 1;
  return NextNumbered(name, is_taken, &number);
}

std::string NameOrNew(const RelationNote& relation, const SQLSchema& scope) {
  if (const auto& own = relation.columns.field(0).qualifier()) return own->table;
  for (int number = 1;; ++number) {
    const Name name = {{Concat("q", number)}};
    const auto has_it = [&](const SQLField& field) { return IsQualifiedBy(field, name); };
    if (std::ranges::none_of(scope.fields(), has_it)) return name[0].text;
  }
}

Fix WithAlias(const std::string& source, const RelationNote& relation, const std::string& alias,
              const SQLSchema& scope, std::span<const ColumnId> renamed) {
  std::vector<std::string> names =
      Map(relation.columns.fields(), [](const SQLField& field) { return field.name(); });
  size_t listed = relation.listed_columns;
  std::unordered_map<std::string, int> last_number;
  for (const ColumnId id : renamed) {
    const size_t index = relation.columns.IndexOf(id);
    int& number = last_number.emplace(FoldCase(names[index]), 1).first->second;
    names[index] = NextNumbered(names[index], IsColumnOf(scope), &number);
    listed = std::max(listed, index + 1);
  }
  names.resize(std::min(listed, names.size()));
  const std::string written =
      QuoteIfNeeded(alias) + (listed > 0 ? "(" + JoinTexts(Map(names, QuoteIfNeeded)) + ")" : "");
  const std::string description =
      (renamed.empty() ? "give it an alias: AS " : "name the columns apart: AS ") + written;
  if (!relation.alias.empty()) return {relation.alias, written, description};
  if (relation.stands_for_query) {
    const std::string query =
        Concat("(FROM ", TextAt(source, relation.place), " AS ", written, ")");
    return {relation.place, query, "name the columns apart: " + query};
  }
  Span end = relation.place;
  if (source[end.end - 1] == ')') end.begin = end.end - 1;
  return {end, TextAt(source, end) + " AS " + written, description};
}

std::vector<Fix> AliasRenamings(const std::string& source, std::span<const Identifier> aliases,
                                const SQLSchema& scope) {
  std::vector<Fix> fixes;
  for (size_t kept = 0; kept < std::min(aliases.size(), kMostFixes); ++kept) {
    std::vector<Fix> edits;
    int number = 1;
    for (size_t i = 0; i < aliases.size(); ++i) {
      if (i == kept) continue;
      edits.push_back({aliases[i].span,
                       QuoteIfNeeded(NextNumbered(aliases[i].text, IsColumnOf(scope), &number))});
    }
    fixes.push_back(Merged(source, edits, "give the select items different aliases"));
  }
  return fixes;
}

std::vector<Fix> ReplacementsByExcept(const std::string& source, const syntax::Node& star,
                                      const syntax::NodePtr& replacement,
                                      const SQLSchema& columns) {
  const auto& parts = *star.As<syntax::Star>();
  std::vector<std::string> others;
  for (const syntax::NodePtr& other : star.args) {
    if (other != replacement) others.push_back(TextAt(source, other->span));
  }
  std::vector<Fix> fixes;
  const LookupContext here{{{columns}}};
  for (const int index : columns.IndicesNamed(replacement->As<syntax::Alias>()->name.text)) {
    const auto spelling = fixes.size() < kMostFixes ? here.Spell({0, index}) : std::nullopt;
    if (!spelling) continue;
    auto except = Map(parts.except, [](const Name& name) { return JoinNameParts(name); });
    except.push_back(*spelling);
    fixes.push_back(
        {star.span, Concat(parts.qualifier.empty() ? "" : JoinNameParts(parts.qualifier) + ".",
                           "* EXCEPT (", JoinTexts(except), ")",
                           others.empty() ? "" : " REPLACE (" + JoinTexts(others) + ")", ", ",
                           TextAt(source, replacement->span))});
  }
  return fixes;
}

}  // namespace bowstring
