#include "tools/lsp/hover.h"

#include <ranges>

#include "common/collections.h"
#include "plan/table_source.h"
#include "statements/lineage.h"
#include "tools/lineage/tracker.h"
#include "tools/lsp/slice.h"

namespace bowstring::lsp {
namespace {

using Texts = std::vector<std::string>;

// One to a line.
std::string Listed(Texts items) {
  constexpr size_t kMostShown = 100;
  if (const size_t all = items.size(); all > kMostShown) {
    items.resize(kMostShown);
    items.push_back(Concat("-- and ", all - kMostShown, " more"));
  }
  return "\n  " + JoinTexts(items, ",\n  ");
}

std::string NameOfOwner(const Qualifier& owner) {
  return owner.catalog.empty() ? QuoteIfNeeded(owner.table) : JoinNameParts(ShortestName(owner));
}

std::string WithType(const std::string& name, const SQLField& column) {
  return Concat(name, ' ', column.logical_type().name(),
                column.field()->nullable() ? "" : " NOT NULL");
}

Texts DescribeRelation(const std::string& heading, const std::vector<SQLField>& columns) {
  if (std::ranges::count(columns, kUnknownColumns, &SQLField::name) > 0)
    return {heading + "  -- its columns are not known"};
  const auto line = [](const SQLField& own) { return WithType(QuoteIfNeeded(own.name()), own); };
  return {Concat(heading, " (", Listed(Map(columns, line)), "\n)")};
}

Texts DescribeTable(const Qualifier& table, Analyzer* analyzer) {
  const Name name = ToName(ShortestName(table));
  const Result<Relation> rows = analyzer->Open(name);
  if (!rows.ok()) return {};
  const auto entry = analyzer->session().catalog().FindOwn(name);
  return DescribeRelation((entry && entry->is_view() ? "VIEW " : "TABLE ") + NameOfOwner(table),
                          rows->Visible());
}

Texts DescribeLocalTable(const Symbol& symbol, const NameIndex& index) {
  const std::string name = QuoteIfNeeded(symbol.name);
  for (const NameIndex::Relation& relation : std::views::values(index.relations)) {
    if (relation.symbol != symbol) continue;
    const Symbol* first = SymbolOf(relation.columns.field(0));
    const auto is_of_table = [&](const NameIndex::Table& table) {
      return first != nullptr && IsSameTable(table.name, first->owner) && table.has_alias &&
             table.span.end < symbol.declaration.begin &&
             symbol.declaration.begin - table.span.end <= std::string_view(" AS ").size();
    };
    const bool names_table = std::ranges::any_of(index.tables, is_of_table);
    return DescribeRelation(names_table ? NameOfOwner(first->owner) + " AS " + name : name,
                            relation.columns.fields());
  }
  return {};
}

Texts DescribeMacro(const Qualifier& name, const Session& session) {
  using enum ast::DefinitionKind;
  Texts forms;
  const auto definitions = session.catalog().definitions();
  for (const ast::DefinitionKind kind : {kMacro, kTableMacro}) {
    const Definition* macro = definitions->Find(kind, name);
    if (macro == nullptr) continue;
    for (const ast::MacroOverload& form : macro->overloads) {
      forms.push_back(Concat("MACRO ", NameOfOwner(name), form.parameters_text,
                             kind == kMacro ? " AS " : " AS TABLE ", form.body_text));
    }
  }
  return forms;
}

// Only the statements upstream of this one are bound for it.
std::vector<SourceColumn> SourcesOfUse(IncrementalCheck* check, const NameAtCursor& name) {
  Slice slice(check);
  slice.AddUpstream(name.place);
  lineage::Tracker tracker(name.analyzer.session(), /*answers_for_statements=*/true);
  const auto add = [&](StatementPlace place, const AnalyzedStatement& statement, const Analyzer&) {
    std::ignore = tracker.Add(check->files()[place.file]->source, statement);
  };
  check->Walk(name.place, [&](StatementPlace place) { return slice.Contains(place); }, add);
  add(name.place, name.statement, name.analyzer);
  const NameUse& use = name.uses[0];
  if (use.column) {
    const ExprPtr value = use.value != nullptr ? use.value : MakeColumn(*use.column);
    auto sources = tracker.SourcesOf(name.statement, value).ValueOr({});
    if (!sources.empty()) return sources;
  }
  if (use.symbol.is_local() || use.symbol.owner.catalog.empty()) return {};
  return tracker.SourcesOf(use.symbol.owner, use.symbol.name);
}

Texts DescribeColumn(IncrementalCheck* check, NameAtCursor* name) {
  const NameUse& use = name->uses[0];
  const Symbol& symbol = use.symbol;
  std::optional<SQLField> column = use.column;
  if (!column && !symbol.owner.catalog.empty()) {
    const Result<Relation> rows = name->analyzer.Open(ToName(ShortestName(symbol.owner)));
    for (const SQLField& own : rows.ok() ? rows->Visible() : std::vector<SQLField>()) {
      if (own.name() == symbol.name) column = own;
    }
  }
  if (!column) return {};
  const std::string owner = symbol.owner.table.empty() ? "" : NameOfOwner(symbol.owner) + ".";
  Texts text = {WithType(owner + QuoteIfNeeded(symbol.name), *column)};
  if (const auto sources = SourcesOfUse(check, *name); !sources.empty())
    text.push_back("-- Sources:" + Listed(SourceTexts(sources)));
  return text;
}

}  // namespace

std::vector<std::string> Describe(IncrementalCheck* check, NameAtCursor* name) {
  using enum Symbol::Kind;
  const Symbol& symbol = name->uses[0].symbol;
  switch (symbol.kind) {
    case kTable:
      return DescribeTable(symbol.owner, &name->analyzer);
    case kMacro:
      return DescribeMacro(symbol.owner, name->analyzer.session());
    case kCte:
    case kTableAlias:
      return DescribeLocalTable(symbol, *name->statement.index);
    case kColumn:
    case kColumnAlias:
      break;
  }
  return DescribeColumn(check, name);
}

std::string AsMarkdown(const std::vector<std::string>& paragraphs) {
  const auto fenced = [](const std::string& text) {
    const std::string fence(std::max<size_t>(3, std::ranges::count(text, '`') + 1), '`');
    return Concat(fence, "sql\n", text, '\n', fence);
  };
  return JoinTexts(Map(paragraphs, fenced), "\n");
}

}  // namespace bowstring::lsp
