#include "tools/lsp/checked_statement.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "tools/checker.h"
#include "types/type_name.h"

namespace bowstring::lsp {
namespace {

template <typename... Kinds>
bool IsBoundAs(const AnalyzedStatement& statement) {
  return statement.bound && (std::holds_alternative<Kinds>(*statement.bound) || ...);
}

// The resolver notes only the files of queries. Other statements may look at stored tables too.
bool MayLookAtFiles(const AnalyzedStatement& statement) {
  return !statement.trace.errors.empty() ||
         (statement.view == nullptr &&
          !IsBoundAs<BoundSelect, BoundCreateTable, BoundDefine, BoundSetVariable>(statement));
}

std::vector<NameId> MentionsOf(const SourceFile& file, const AnalyzedStatement& statement,
                               NameVersions* versions) {
  std::vector<NameId> names = {NameVersions::kSession};
  if (MayLookAtFiles(statement)) names.push_back(NameVersions::kFiles);
  if (file.model) names.push_back(versions->IdOf(file.model->name.back()));
  for (const Token& token : statement.tokens) {
    if (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kQuotedName) continue;
    names.push_back(versions->IdOf(token.text));
    // The text that this function is given may call any macro.
    if (token.key == "query") names.push_back(NameVersions::kAllDefinitions);
  }
  for (const std::string& table : statement.reads) {
    names.push_back(versions->IdOf(table));
    // No statement has made it, so it is a file or is kept in files.
    if (!versions->HasChanged(names.back())) names.push_back(NameVersions::kFiles);
  }
  for (const Diagnostic& error : statement.trace.errors) {
    if (error.code == ErrorCode::kUnknownTable) names.push_back(NameVersions::kAllTables);
    if (error.code == ErrorCode::kUnknownFunction || error.code == ErrorCode::kUnknownType)
      names.push_back(NameVersions::kAllDefinitions);
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  names.shrink_to_fit();
  return names;
}

Version HashOfTable(const CreateTarget& target, const arrow::Schema& columns, size_t view_levels) {
  std::string text =
      Concat(JoinNameParts(FullName(target.name)), ' ', static_cast<int>(target.on_conflict), ' ',
             view_levels, columns.metadata_fingerprint());
  for (const auto& column : columns.fields())
    text += Concat('\0', column->ToString(), ExactName(LogicalType::Of(column->type())));
  return HashOfText(text);
}

// Finds the names that a statement changes, and a hash of what they come to mean.
class ChangeFinder {
 public:
  ChangeFinder(const AnalyzedStatement& statement, Version revision, NameVersions* versions,
               CheckedStatement* checked)
      : statement_(statement), revision_(revision), versions_(*versions), checked_(*checked) {
    const Span span = statement.span();
    written_ =
        HashOfText(std::string_view(*statement.text).substr(span.begin, span.end - span.begin));
    if (statement.syntax && std::holds_alternative<ast::ExecutePrepared>(statement.syntax->node))
      written_ = computed();
  }

  void operator()(const BoundCreateTable& create) {
    Table(create.target.name.table,
          create.rows ? HashOfTable(create.target, *create.schema, 0) : computed());
  }
  void operator()(const BoundCreateEntry& create) {
    const ViewStandInPtr& view = statement_.view;
    Table(create.target.name.table,
          view ? HashOfTable(create.target, *view->schema(), view->levels()) : computed());
    // An error in a view points into its file, so all of that text counts.
    if (std::holds_alternative<SqlView>(create.content)) checked_.body = revision_;
  }
  void operator()(const BoundCreateStored& create) { Table(create.target.name.table, computed()); }
  void operator()(const BoundAlter& alter) { Table(alter.name.table, computed()); }
  void operator()(const BoundAlterStored& alter) { (*this)(alter.definition); }
  void operator()(const BoundRename& rename) {
    Table(rename.new_name.text, computed());
    Table(rename.table.back().text, 0);
    checked_.body = rename.kind == ast::ObjectKind::kView ? written_ : 0;
  }
  void operator()(const ast::Drop& drop) {
    if (drop.kind >= ast::ObjectKind::kSchema) return Note(NameVersions::kSession, written_);
    for (const Name& name : drop.names) Table(name.back().text, written_);
  }
  void operator()(const BoundDefine& define) {
    const bool is_type = define.definition.kind == ast::DefinitionKind::kType;
    Definition(define.definition.name.table, is_type ? computed() : written_);
    checked_.body = is_type ? 0 : written_;
  }
  void operator()(const ast::DropDefinition& drop) {
    for (const Name& name : drop.names) Definition(name.back().text, written_);
  }
  void operator()(const ast::Prepare& prepare) {
    Note(versions_.IdOf(prepare.name.text), written_);
    checked_.body = written_;
  }
  void operator()(const BoundCopyTo&) { Note(NameVersions::kFiles, computed()); }
  void operator()(const BoundSetVariable&) { Note(NameVersions::kSession, computed()); }
  void operator()(const BoundAttach&) { Note(NameVersions::kSession, computed()); }
  void operator()(const BoundSet&) { Note(NameVersions::kSession, written_); }
  void operator()(const ast::Detach&) { Note(NameVersions::kSession, written_); }
  void operator()(const ast::CreateSchema&) { Namespace(); }
  void operator()(const ast::CreateCatalog&) { Namespace(); }
  void operator()(const BoundSelect&) {}
  void operator()(const BoundExplain&) {}
  void operator()(const BoundChange&) {}
  void operator()(const BoundUpkeep&) {}
  void operator()(const BoundNoOp&) {}

  void operator()(const CreatedName& unknown) {
    if (unknown.name.empty()) return;
    const Version what = HashOfText(Concat(JoinNameParts(unknown.name), ' ', unknown.kinds.size(),
                                           int{unknown.is_view}, int{unknown.replaces}));
    if (unknown.kinds.empty()) return Table(unknown.name.back().text, what);
    Definition(unknown.name.back().text, what);
  }

 private:
  // For an effect that can differ although the text is the same.
  Version computed() const { return Mixed(written_, checked_.inputs); }

  void Note(NameId name, Version change) {
    checked_.changed.push_back(name);
    checked_.change = Mixed(checked_.change + int{statement_.trace.errors.empty()}, change);
  }
  void Table(const std::string& name, Version change) {
    Note(versions_.IdOf(name), change);
    checked_.changed.push_back(NameVersions::kAllTables);
  }
  void Definition(const std::string& name, Version change) {
    Note(versions_.IdOf(name), change);
    checked_.changed.push_back(NameVersions::kAllDefinitions);
  }
  void Namespace() {
    if (statement_.trace.errors.empty()) Note(NameVersions::kSession, written_);
  }

  const AnalyzedStatement& statement_;
  Version revision_;
  NameVersions& versions_;
  CheckedStatement& checked_;
  Version written_;
};

std::optional<NameId> FilledTable(const AnalyzedStatement& statement, NameVersions* versions) {
  if (!statement.syntax || !IsBoundAs<BoundChange>(statement)) return std::nullopt;
  return std::visit(
      [&](const auto& node) -> std::optional<NameId> {
        if constexpr (requires { node.table.back(); })
          return versions->IdOf(node.table.back().text);
        return std::nullopt;
      },
      statement.syntax->node);
}

std::unique_ptr<AnalyzedStatement> EffectsOf(AnalyzedStatement statement) {
  auto effects = std::make_unique<AnalyzedStatement>();
  effects->view = std::move(statement.view);
  effects->unknown = std::move(statement.unknown);
  if (!statement.bound) return effects;
  if (const auto* create = std::get_if<BoundCreateTable>(&*statement.bound)) {
    // So that the table is made once, and not for each replay.
    effects->bound = BoundCreateEntry{create->target,
                                      std::make_shared<MemoryTable>(create->schema, create->rules)};
    return effects;
  }
  std::visit(Overloaded{
                 [](BoundAlter& alter) { alter.rows.reset(); },
                 [](BoundCreateStored& create) {
                   create.rows.reset();
                   create.query.reset();
                 },
                 [](auto&) {},
             },
             effects->bound.emplace(std::move(*statement.bound)));
  return effects;
}

}  // namespace

CheckedStatement CheckedStatement::Of(const SourceFile& file, Version revision,
                                      AnalyzedStatement statement, NameVersions* versions) {
  CheckedStatement checked{.first_token = statement.tokens[0].span,
                           .end = statement.span().end,
                           .semicolon = statement.tokens.back().span,
                           .findings = FindingsOf(file, statement),
                           .mentions = MentionsOf(file, statement, versions),
                           .filled = FilledTable(statement, versions)};
  checked.inputs = versions->Observe(checked.mentions);
  ChangeFinder finder(statement, revision, versions, &checked);
  if (statement.bound) std::visit(finder, *statement.bound);
  finder(statement.unknown);
  if (!checked.changed.empty()) checked.effects = EffectsOf(std::move(statement));
  return checked;
}

bool CheckedStatement::Mentions(NameId name) const {
  return std::ranges::binary_search(mentions, name);
}

bool CheckedStatement::Changes(NameId name) const { return std::ranges::count(changed, name) > 0; }

void CheckedStatement::Replay(Analyzer* analyzer) const {
  if (effects == nullptr) return;
  // An ALTER names the table object that it replaces, and each pass makes its own.
  if (auto* alter = effects->bound ? std::get_if<BoundAlter>(&*effects->bound) : nullptr) {
    const auto table = analyzer->session().catalog().FindOwn(FullName(alter->name));
    if (table && table->writable()) alter->table = table->writable();
  }
  // If it fails, it did so when it was bound, and that is among the findings.
  std::ignore = analyzer->Replay(*effects);
}

void CheckedStatement::Replay(NameVersions* versions) const {
  for (const NameId name : changed) versions->Change(name, change);
  if (body != 0) versions->AddBody(changed[0], {body, mentions}, effects->view != nullptr);
}

}  // namespace bowstring::lsp
