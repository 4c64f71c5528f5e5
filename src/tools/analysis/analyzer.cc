#include "tools/analysis/analyzer.h"

#include <utility>

#include "common/collections.h"
#include "runtime/cancellation.h"
#include "sql/recovery.h"
#include "statements/division_warnings.h"
#include "statements/statement_fixes.h"
#include "statements/statements.h"
#include "tools/analysis/defined_names.h"

namespace bowstring {
namespace {

void CreateModel(const SourceFile::Model& model, ast::Statement* statement) {
  const auto* select = std::get_if<ast::QueryStatement>(&statement->node);
  if (select == nullptr) return;
  const ast::QueryPtr query = select->query;
  const auto on_conflict = ast::OnConflict::kReplace;
  if (model.is_view) {
    statement->node = ast::CreateView{ToName(model.name), on_conflict, true, {}, query};
  } else {
    statement->node = ast::CreateTable{ToName(model.name), on_conflict, true, {}, {}, query};
  }
}

// Whether it is a CREATE TABLE IF NOT EXISTS that would do nothing. If so, it now replaces.
bool Unskip(const Catalog& catalog, ast::Statement* statement) {
  auto* create = std::get_if<ast::CreateTable>(&statement->node);
  if (create == nullptr || create->on_conflict != ast::OnConflict::kIgnore ||
      !catalog.Lookup(create->name).ValueOr(std::nullopt))
    return false;
  create->on_conflict = ast::OnConflict::kReplace;
  return true;
}

// Empty unless the statement has left something unknown.
CreatedName LeftUnknown(const SourceFile& file, const AnalyzedStatement& statement, bool has_run) {
  const NameTrace& trace = statement.trace;
  if (trace.errors.empty() && !trace.has_unknown_table && trace.stand_ins == 0) return {};
  CreatedName created = CreatedName::In(statement.tokens);
  if (file.model && created.name.empty())
    created = {.name = ToName(file.model->name), .is_view = file.model->is_view};
  // It may have been made after all, with stand-ins for some columns.
  created.replaces |= has_run && !created.is_view;
  // A macro's parameters are stand-ins too.
  return created.kinds.empty() || !trace.errors.empty() ? created : CreatedName();
}

}  // namespace

const Relation* AnalyzedStatement::result() const {
  if (syntax && std::holds_alternative<ast::CreateView>(syntax->node))
    return trace.definitions.empty() ? nullptr : trace.definitions.data();
  if (!bound) return nullptr;
  return std::visit<const Relation*>(
      Overloaded{
          [](const BoundSelect& select) { return &select.query.relation; },
          [](const BoundExplain& explain) { return &explain.query; },
          [](const BoundCopyTo& copy) { return &copy.rows; },
          [](const BoundCreateTable& create) { return create.rows ? &*create.rows : nullptr; },
          [](const BoundCreateStored& create) { return create.query ? &*create.query : nullptr; },
          [](const auto&) { return nullptr; },
      },
      prepared ? *prepared : *bound);
}

std::optional<Qualifier> DefinedTable(const AnalyzedStatement& statement, const Catalog& catalog) {
  Name name = statement.unknown.kinds.empty() ? statement.unknown.name : Name();
  std::optional<Qualifier> table;
  std::visit(Overloaded{
                 [&](const BoundCreateTable& create) { table = create.target.name; },
                 [&](const BoundCreateEntry& create) { table = create.target.name; },
                 [&](const BoundCreateStored& create) { table = create.target.name; },
                 [&](const BoundAlter& alter) { table = alter.name; },
                 [&](const BoundAlterStored& alter) { table = alter.definition.name; },
                 [&](const BoundRename& rename) { (name = rename.table).back() = rename.new_name; },
                 [](const auto&) {},
             },
             statement.bound.value_or(BoundNoOp{}));
  if (!table && !name.empty()) std::ignore = catalog.Locate(name).Value(&table);
  return table;
}

Status CheckNotInterrupted(const AnalyzedStatement& statement) {
  for (const Diagnostic& error : statement.trace.errors) {
    if (error.code == ErrorCode::kCancelled || error.code == ErrorCode::kTimeout)
      return error.ToStatus();
  }
  return Status::OK();
}

Analyzer::Analyzer(SessionPtr clone, const Options& options)
    : session_(std::move(clone)), options_(options), views_(options.keeps_view_plans) {}

AnalyzedStatement Analyzer::Analyze(const SourceFile& file, std::vector<Token> tokens,
                                    ParsedStatement* parsed) {
  paths_.try_emplace(file.text, file.path);
  return Run(file, std::move(tokens), true, nullptr, parsed);
}

void Analyzer::Analyze(const SourceFile& file,
                       const std::function<void(AnalyzedStatement)>& visit) {
  for (std::vector<Token>& tokens : SplitStatements(*file.text))
    visit(Analyze(file, std::move(tokens)));
}

AnalyzedStatement Analyzer::Try(const SourceFile& file, std::vector<Token> tokens,
                                CursorScope* cursor) {
  return Run(file, std::move(tokens), false, cursor);
}

AnalyzedStatement Analyzer::Run(const SourceFile& file, std::vector<Token> tokens, bool has_effects,
                                CursorScope* cursor, ParsedStatement* given) {
  AnalyzedStatement statement{file.text, std::move(tokens)};
  NameTrace& trace = statement.trace;
  if (options_.indexes_names || cursor != nullptr)
    statement.index = std::make_shared<NameIndex>(NameIndex{.cursor = cursor});
  bool is_broken = false;
  const Status status = Guarded([&] {
    RETURN_IF_ERROR(CheckTextSize(*file.text));
    const auto task = session_->StartTask();
    const CurrentQuery current(task.get());
    RETURN_IF_ERROR(task->CheckRunning());
    ParsedStatement parsed =
        given != nullptr ? std::move(*given) : ParseWithRecovery(statement.tokens);
    is_broken = !parsed.errors.empty();
    StartTrace(parsed, &trace);
    statement.syntax = std::move(parsed.syntax);
    if (!statement.syntax) {
      VerifyFixes(&statement);
      return Status::OK();
    }
    if (parsed.damage.has_unpaired_brackets && statement.index == nullptr)
      statement.index = std::make_shared<NameIndex>();
    if (file.model) CreateModel(*file.model, &*statement.syntax);
    statement.is_skipped =
        options_.binds_skipped_tables && Unskip(session_->catalog(), &*statement.syntax);
    has_effects &= !statement.is_skipped;
    return WithSpan(Bind(parsed, &statement, has_effects), statement.syntax->span);
  });
  if (!status.ok()) trace.Report(status);
  statement.unknown = LeftUnknown(file, statement, status.ok() && statement.bound);
  if (is_broken && statement.unknown.name.empty())
    statement.unknown = CreatedName::AlteredIn(statement.tokens);
  // The statement itself may be whole, so this comes too late to leave anything unknown.
  if (auto missing = MissingSemicolon(statement.tokens))
    trace.errors.push_back(std::move(*missing));
  if (has_effects) DeclareUnknown(statement.unknown);
  for (Diagnostic& error : trace.errors) {
    if (error.source == nullptr) error.source = file.text;
    if (error.span.empty() && error.source == file.text) error.span = statement.tokens[0].span;
    if (const auto path = paths_.find(error.source); path != paths_.end())
      error.file = path->second;
    if (!options_.tries_fixes) error.fixes.clear();
  }
  return statement;
}

void Analyzer::VerifyFixes(AnalyzedStatement* unbound) {
  if (!options_.tries_fixes) return;
  Environment environment = session_->MakeEnvironment();
  environment.trace = &unbound->trace;
  CachingResolver resolver(session_->MakeResolver(environment.context, *CurrentQuery::Get()),
                           &views_);
  StatementFixes fixes({*session_, environment, &resolver}, *unbound->text, unbound->span());
  for (Diagnostic& error : unbound->trace.errors) fixes.Verify(&error);
  unbound->reads = resolver.TakeReads();
}

Status Analyzer::Bind(const ParsedStatement& parsed, AnalyzedStatement* statement,
                      bool has_effects) {
  const ast::Statement& syntax = *statement->syntax;
  NameTrace& trace = statement->trace;
  Environment environment = session_->MakeEnvironment(statement->text, syntax.span);
  environment.context.statement_time = options_.statement_time;
  environment.parameters = parameters_;
  environment.trace = &trace;
  CachingResolver resolver(session_->MakeResolver(environment.context, *CurrentQuery::Get()),
                           &views_);
  resolver.SkipQueries();
  const OnExit note_reads([&] { statement->reads = resolver.TakeReads(); });
  const StatementContext context{*session_, environment, &resolver};

  const auto* view = std::get_if<ast::CreateView>(&syntax.node);
  // Their stand-ins would hide that the view comes to read itself.
  if (view != nullptr) views_.ForgetReadersOf(view->name.back().text);
  // A view that replaces another may come to read itself, which only opening it shows.
  if (view != nullptr && statement->index == nullptr && !session_->catalog().FindOwn(view->name))
    resolver.ReusePlan(view->query, &trace);
  const auto* prepare = std::get_if<ast::Prepare>(&syntax.node);
  const ast::Statement& named = prepare != nullptr && prepare->written ? *prepare->written : syntax;
  if (&named == &syntax) {
    trace.index = statement->index.get();
  } else if (statement->index != nullptr) {
    // PREPARE keeps no plan, and reports the errors itself.
    NameTrace own{.index = statement->index.get()};
    Environment inner = environment;
    inner.trace = &own;
    std::ignore = BindStatement(named, {*session_, inner, &resolver}).Value(&statement->prepared);
  }
  Status outcome = BindStatement(syntax, context).Value(&statement->bound);
  if (view != nullptr) statement->view = views_.Find(view->query);
  if (options_.indexes_names) IndexDefinedNames(named, session_->catalog(), statement);

  StatementFixes fixes(context, *statement->text, syntax.span);
  const bool tries_fixes = has_effects && options_.tries_fixes;
  // Their fixes are tried before the statement has taken any name.
  if (tries_fixes) WarnOfDivisions(statement->text, syntax.span, &fixes, &trace);
  if (outcome.ok() && has_effects) outcome = DryRun(*statement->bound);
  outcome = DropFollowOns(parsed, *statement->text, WithSpan(outcome, syntax.span), &trace);
  SortAndMerge(&trace.errors);
  if (!tries_fixes) return outcome;
  for (Diagnostic& error : trace.errors) fixes.Verify(&error);
  return fixes.Verified(outcome);
}

Result<Relation> Analyzer::Open(const Name& table) {
  return Guarded([&] {
    const auto task = session_->StartTask();
    const CurrentQuery current(task.get());
    CachingResolver resolver(session_->MakeResolver(session_->MakeEnvironment().context, *task),
                             &views_);
    resolver.SkipQueries();
    return resolver.OpenTableOrFallback(table);
  });
}

Status Analyzer::Remove(const Name& table) {
  Catalog& catalog = session_->catalog();
  ASSIGN_OR_RETURN(const Qualifier name, catalog.Locate(table));
  views_.ForgetReadersOf(name.table);
  catalog.Forget(name);
  catalog.HideStored(name);
  DeclareFolderOf(name);
  if (!catalog.Lookup(table).ValueOr(std::nullopt)) return Status::OK();
  return Error(ErrorCode::kNotSupported, JoinNameParts(table),
               " is in a catalog of the program's, which cannot be changed")
      .ToStatus();
}

Status Analyzer::Replace(const Qualifier& name, std::shared_ptr<arrow::Schema> schema,
                         std::shared_ptr<const TableRules> rules) {
  RETURN_IF_ERROR(Remove(FullName(name)));
  RETURN_IF_ERROR(session_->catalog().Add(
      {name, std::make_shared<MemoryTable>(std::move(schema), std::move(rules))},
      ast::OnConflict::kReplace));
  DeclareFolderOf(name);
  return Status::OK();
}

}  // namespace bowstring
