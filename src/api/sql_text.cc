// The ways from SQL text to frames and plans: Sql, Prepare, scripts, and planning alone.
#include <arrow/type.h>

#include "api/frame_state.h"
#include "common/collections.h"
#include "runtime/cancellation.h"
#include "statements/batched_insert.h"
#include "statements/statement_fixes.h"
#include "statements/statements.h"

namespace bowstring {
namespace {

using TextPtr = std::shared_ptr<const std::string>;

// Passes over empty statements. Nothing at the end of the text.
std::optional<Result<ast::Statement>> NextStatement(const Session& session, const std::string& text,
                                                    size_t* position) {
  Status size = CheckTextSize(text);
  if (!size.ok() && std::exchange(*position, text.size()) == 0) return size;
  while (*position < text.size()) {
    auto tokens =
        Guarded([&]() -> Result<std::vector<Token>> { return LexStatement(text, position); });
    if (!tokens.ok()) {
      // Where the next statement starts is not known.
      *position = text.size();
      return tokens.status();
    }
    if (tokens->size() > 1)
      return Guarded([&] { return ParseInSession(session, text, std::move(*tokens)); });
  }
  return std::nullopt;
}

Result<std::vector<ast::Statement>> ParseAll(const Session& session, const std::string& text) {
  std::vector<ast::Statement> statements;
  for (size_t position = 0; auto next = NextStatement(session, text, &position);) {
    ASSIGN_OR_RETURN(statements.emplace_back(), std::move(*next));
  }
  if (statements.empty()) return Error(ErrorCode::kSyntaxError, "there is no statement").ToStatus();
  return statements;
}

std::vector<std::string> ParameterNames(const std::vector<ast::Statement>& statements) {
  std::vector<std::string> names;
  std::unordered_set<std::string> seen;
  for (const ast::Statement& statement : statements) {
    for (const Identifier& use : statement.parameters) {
      if (seen.insert(use.text).second) names.push_back(use.text);
    }
  }
  const auto named = std::ranges::stable_partition(names, [](const std::string& name) {
    return name.find_first_not_of("0123456789") == std::string::npos;
  });
  std::ranges::sort(names.begin(), named.begin(), {}, [](const std::string& number) {
    return std::pair(number.size(), std::string_view(number));
  });
  return names;
}

// Says how far the statement has come.
Status InSet(const Status& failure, size_t set) {
  Diagnostic diagnostic = Diagnostic::From(failure);
  diagnostic.detail += Concat(diagnostic.detail.empty() ? "" : "; ", "this is for set ", set + 1,
                              " of the values", set > 0 ? ", and the earlier ones have run" : "");
  return diagnostic.ToStatus();
}

Result<std::optional<int64_t>> ExecuteEach(const PreparedStatement& statement,
                                           const std::vector<Parameters>& sets,
                                           const TaskContext& task) {
  std::optional<int64_t> total = 0;
  for (size_t i = 0; i < sets.size(); ++i) {
    if (const Status running = task.CheckRunning(); !running.ok()) return InSet(running, i);
    const DataFrame frame = statement.Execute(sets[i]);
    const Status status = frame.has_result() ? frame.Collect().status() : frame.status();
    if (!status.ok()) return InSet(status, i);
    const std::optional<int64_t> rows = frame.rows_affected();
    total = total && rows ? std::optional(*total + *rows) : std::nullopt;
  }
  return total;
}

class SchemaOnly : public TableProvider {
 public:
  explicit SchemaOnly(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  Result<ReaderPtr> Scan(const ScanRequest&) const override {
    return Status::Invalid("the plan was made from a schema, which has no rows");
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
};

Status Declare(Catalog* catalog, std::string_view table, std::shared_ptr<arrow::Schema> schema) {
  if (schema == nullptr)
    return Error(ErrorCode::kInvalidArgument, "the schema of ", table, " is null").ToStatus();
  ASSIGN_OR_RETURN(const Name name, ParseName(table));
  if (name.size() == 3) RETURN_IF_ERROR(catalog->AddCatalog(name[0], true));
  if (name.size() > 1) RETURN_IF_ERROR(catalog->AddSchema({name.begin(), name.end() - 1}, true));
  ASSIGN_OR_RETURN(const Qualifier place, catalog->Locate(name));
  return catalog->Add({place, std::make_shared<SchemaOnly>(std::move(schema))},
                      ast::OnConflict::kFail);
}

class ResolverWithoutFiles : public CatalogResolver {
 public:
  using CatalogResolver::CatalogResolver;

  Result<Relation> OpenSource(const std::string&,
                              const std::function<Result<SourcePtr>()>&) override {
    return Error(ErrorCode::kNotSupported, "a plan from schemas reads no files").ToStatus();
  }
};

}  // namespace

struct Script::Impl {
  SessionPtr session;
  TextPtr text;
  size_t position = 0;
};

Script::Script(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Script::Script(Script&& other) noexcept = default;
Script& Script::operator=(Script&& other) noexcept = default;
Script::~Script() = default;

std::optional<DataFrame> Script::Next() {
  const auto statement = [&] {
    const auto task = impl_->session->StartTask();
    const CurrentQuery current(task.get());
    return NextStatement(*impl_->session, *impl_->text, &impl_->position);
  }();
  if (!statement) return std::nullopt;
  return MakeFrameFrom(
      impl_->session,
      [&]() -> Result<StatementResult> {
        RETURN_IF_ERROR(*statement);
        return RunStatement(*impl_->session, **statement, impl_->text, {});
      },
      impl_->text);
}

bool Script::IsComplete(std::string_view text) {
  for (size_t position = 0; position < text.size();) {
    const std::vector<Token> tokens = LexStatement(text, &position);
    if (tokens.size() > 1 && tokens.back().span.empty()) return false;
  }
  return true;
}

Script SessionContext::OpenScript(std::string text) {
  return Script(std::make_unique<Script::Impl>(
      session_, std::make_shared<const std::string>(std::move(text))));
}

struct PreparedStatement::Impl {
  TextPtr text;
  std::vector<ast::Statement> statements;
  std::vector<std::string> parameter_names = ParameterNames(statements);
};

PreparedStatement::PreparedStatement(SessionPtr session, std::shared_ptr<const Impl> impl)
    : session_(std::move(session)), impl_(std::move(impl)) {}

const std::vector<std::string>& PreparedStatement::parameter_names() const {
  return impl_->parameter_names;
}

bool PreparedStatement::is_query() const {
  return impl_->statements.size() == 1 &&
         std::holds_alternative<ast::QueryStatement>(impl_->statements[0].node);
}

PreparedStatement PreparedStatement::WithStopToken(arrow::StopToken stop) const {
  return {session_->WithStop(std::move(stop)), impl_};
}

DataFrame PreparedStatement::Execute(const Parameters& parameters) const {
  const TextPtr& text = impl_->text;
  return MakeFrameFrom(
      session_,
      [&]() -> Result<StatementResult> {
        RETURN_IF_ERROR(CheckAllUsed(parameters, impl_->parameter_names));
        StatementResult result;
        for (const ast::Statement& statement : impl_->statements) {
          if (result.rows)
            RETURN_IF_ERROR(MakeFrame(session_, std::exchange(result, {}), text).Collect());
          ASSIGN_OR_RETURN(result, RunStatement(*session_, statement, text, parameters));
        }
        return result;
      },
      text);
}

Result<std::optional<int64_t>> PreparedStatement::ExecuteMany(
    const std::vector<Parameters>& sets) const {
  const auto total = Guarded([&]() -> Result<std::optional<int64_t>> {
    if (is_query()) {
      return Error(ErrorCode::kInvalidArgument, "a query cannot run for many sets of values")
          .Hint("run it for each set, or join it to a table of the values")
          .ToStatus();
    }
    const auto task = session_->StartTask();
    const CurrentQuery current(task.get());
    ASSIGN_OR_RETURN(const ParameterRows values, InOrder(sets, impl_->parameter_names));
    std::optional<ast::Statement> batch;
    if (impl_->statements.size() == 1 && sets.size() > 1) {
      ASSIGN_OR_RETURN(batch, BatchInsert(*session_, impl_->statements[0], values));
    }
    if (!batch) return ExecuteEach(*this, sets, *task);
    ASSIGN_OR_RETURN(const StatementResult result, RunStatement(*session_, *batch, nullptr, {}));
    return result.rows_affected;
  });
  return total.ok() ? total : WithSource(total.status(), impl_->text);
}

Result<PreparedStatement> SessionContext::Prepare(std::string_view sql) const {
  return Guarded([&]() -> Result<PreparedStatement> {
    const auto text = std::make_shared<const std::string>(sql);
    const auto task = session_->StartTask();
    const CurrentQuery current(task.get());
    auto statements = ParseAll(*session_, *text);
    RETURN_IF_ERROR(WithSource(statements.status(), text));
    return PreparedStatement(
        session_, std::make_shared<const PreparedStatement::Impl>(text, std::move(*statements)));
  });
}

DataFrame SessionContext::Sql(std::string_view sql, const Parameters& parameters) {
  const Result<PreparedStatement> prepared = Prepare(sql);
  return prepared.ok() ? prepared->Execute(parameters) : MakeFrame(session_, prepared.status());
}

Result<LogicalPlan> PlanSql(std::string_view sql,
                            const std::map<std::string, std::shared_ptr<arrow::Schema>>& tables) {
  const auto text = std::make_shared<const std::string>(sql);
  const Result<LogicalPlan> plan = Guarded([&]() -> Result<LogicalPlan> {
    const Session session{SessionOptions()};
    for (const auto& [name, schema] : tables)
      RETURN_IF_ERROR(Declare(&session.catalog(), name, schema));
    ASSIGN_OR_RETURN(const auto statements, ParseAll(session, *text));
    if (!std::holds_alternative<ast::QueryStatement>(statements[0].node) || statements.size() > 1) {
      return Error(ErrorCode::kInvalidQuery, "only one query can be planned from schemas")
          .At(statements.back().span)
          .ToStatus();
    }
    const auto task = session.StartTask();
    Environment environment = session.MakeEnvironment();
    environment.source = text;
    ResolverWithoutFiles resolver(session.catalog(), environment.context, *task,
                                  {.table_functions = session.table_functions()});
    const StatementContext context{session, environment, &resolver};
    const Result<BoundStatement> bound = BindStatement(statements[0], context);
    if (bound.ok()) return LogicalPlan(std::get<BoundSelect>(*bound).query.relation);
    return StatementFixes(context, *text, statements[0].span).Verified(bound.status());
  });
  return plan.ok() ? plan : WithSource(plan.status(), text);
}

}  // namespace bowstring
