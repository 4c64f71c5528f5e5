#include "tools/lsp/navigation.h"

#include <map>

#include "tools/lsp/slice.h"

namespace bowstring::lsp {
namespace {

// With a declaration for each column that a new table or view takes from its query.
std::vector<NameUse> UsesIn(const NameIndex& index) {
  std::vector<NameUse> uses = index.uses;
  std::map<std::pair<uint32_t, uint32_t>, const Symbol*> created;
  for (const NameIndex::CreatedColumn& column : index.created)
    created.emplace(std::pair(column.span.begin, column.span.end), &column.symbol);
  for (NameUse& use : uses) {
    const auto column = created.find({use.symbol.declaration.begin, use.symbol.declaration.end});
    if (use.symbol.kind == Symbol::Kind::kColumnAlias && column != created.end() &&
        column->second->name == use.symbol.name)
      use.symbol = *column->second;
  }
  for (const NameIndex::CreatedColumn& column : index.created)
    uses.push_back({column.span, NameUse::Role::kDeclaration, column.symbol, {}, column.output});
  return uses;
}

// An expression can be bound twice.
std::vector<Location> Distinct(std::vector<Location> places) {
  const auto key = [](const Location& place) {
    return std::tuple(place.file, place.span.begin, place.span.end);
  };
  std::ranges::sort(places, {}, key);
  places.erase(std::ranges::unique(places, {}, key).begin(), places.end());
  return places;
}

// The latest before the statement, or in it. A column without one, as after RENAME TO, has that of
// its table. A dbt model has its name from no text, and so is declared where its file starts.
std::optional<Location> DeclarationOf(IncrementalCheck* check, const Symbol& symbol,
                                      StatementPlace user, bool is_own) {
  const NameId name = check->IdOf(symbol.owner.table);
  const Symbol table{Symbol::Kind::kTable, symbol.owner};
  std::optional<Location> found;
  check->Walk(
      {user.file, user.statement + (is_own ? 1 : 0)},
      [&](StatementPlace place) { return check->at(place).Changes(name); },
      [&](StatementPlace place, const AnalyzedStatement& statement, const Analyzer& analyzer) {
        const std::vector<NameUse> uses = UsesIn(*statement.index);
        const auto defined = DefinedTable(statement, analyzer.session().catalog());
        if (check->files()[place.file]->source.model && defined &&
            IsSameTable(*defined, table.owner))
          found = Location{place.file};
        for (const Symbol* wanted :
             {symbol.kind == Symbol::Kind::kColumn ? &table : &symbol, &symbol}) {
          for (const NameUse& use : uses) {
            if (use.role == NameUse::Role::kDeclaration && use.symbol == *wanted)
              found = Location{place.file, use.span};
          }
        }
      });
  return found;
}

}  // namespace

StatementPlace StatementAt(const IncrementalCheck& check, size_t file, uint32_t offset) {
  const std::vector<CheckedStatement>& statements = check.files()[file]->statements;
  const size_t started = std::ranges::upper_bound(statements, offset, {},
                                                  [](auto& own) { return own.first_token.begin; }) -
                         statements.begin();
  if (started == 0) return {file, 0};
  const Span semicolon = statements[started - 1].semicolon;
  return {file, !semicolon.empty() && semicolon.end <= offset ? started : started - 1};
}

std::optional<NameAtCursor> NameAtCursor::Find(const IncrementalCheck& check, size_t file,
                                               uint32_t offset) {
  const StatementPlace place = StatementAt(check, file, offset);
  const SourceFile& source = check.files()[file]->source;
  if (place.statement == check.files()[file]->statements.size()) return std::nullopt;
  Analyzer analyzer = check.Walk(place);
  AnalyzedStatement statement =
      analyzer.Analyze(source, std::move(SplitStatements(*source.text)[place.statement]));
  std::vector<NameUse> written = UsesIn(*statement.index);
  written.resize(statement.index->uses.size());
  // The cursor may also be just behind the name.
  for (const uint32_t slack : {0, 1}) {
    std::vector<NameUse> uses;
    std::ranges::copy_if(written, std::back_inserter(uses), [&](const NameUse& use) {
      return use.span.begin <= offset && offset < use.span.end + slack &&
             use.symbol.name != kUnknownColumns;
    });
    if (!uses.empty())
      return NameAtCursor{place, std::move(analyzer), std::move(statement), std::move(uses)};
  }
  return std::nullopt;
}

std::vector<Location> FindDefinitions(IncrementalCheck* check, const NameAtCursor& name) {
  std::vector<Location> places;
  for (const NameUse& use : name.uses) {
    // `CREATE OR REPLACE TABLE t AS FROM t` reads the older table, but a CHECK reads its own.
    const bool is_own = use.role == NameUse::Role::kDeclaration ||
                        use.role == NameUse::Role::kAlias || use.role == NameUse::Role::kOutput ||
                        name.statement.result() == nullptr;
    if (use.symbol.is_local()) {
      places.push_back({name.place.file, use.symbol.declaration});
    } else if (const auto found = DeclarationOf(check, use.symbol, name.place, is_own)) {
      places.push_back(*found);
    }
  }
  return Distinct(std::move(places));
}

std::vector<Location> FindReferences(IncrementalCheck* check, const NameAtCursor& name,
                                     bool with_declarations) {
  std::vector<Location> places;
  const Symbol& symbol = name.uses[0].symbol;
  const auto collect = [&](StatementPlace place, const AnalyzedStatement& statement,
                           const Analyzer&) {
    for (const NameUse& use : UsesIn(*statement.index)) {
      if (use.symbol == symbol && (with_declarations || use.role != NameUse::Role::kDeclaration))
        places.push_back({place.file, use.span});
    }
  };
  // A file's columns have no table that would tell which statements to look at.
  if (symbol.is_local() || symbol.owner.catalog.empty()) {
    collect(name.place, name.statement, name.analyzer);
    return Distinct(std::move(places));
  }
  const Slice slice(check);
  const NameId owner = check->IdOf(symbol.owner.table);
  const size_t life = slice.LifeOf(owner, name.place.file);
  const auto may_use = [&](StatementPlace place) {
    return check->at(place).Mentions(owner) && slice.LifeOf(owner, place.file) == life;
  };
  check->Walk({check->files().size(), 0}, may_use, collect);
  return Distinct(std::move(places));
}

}  // namespace bowstring::lsp
