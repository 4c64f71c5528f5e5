#include "statements/session.h"

#include <mutex>
#include <utility>

#include "statements/planning_query.h"

namespace bowstring {
namespace {

Status Validate(const SessionOptions& options) {
  SessionOptions scratch;
  for (const std::string& name : SessionOptions::Names()) {
    ASSIGN_OR_RETURN(const std::string value, options.Get(name));
    RETURN_IF_ERROR(scratch.Set(name, value));
  }
  return Status::OK();
}

// What it replaces is let go of after the lock, as that may run the program's code.
template <typename Functions>
void AddTo(std::shared_ptr<const Functions>* functions, ForkSafeMutex* mutex,
           const std::string& name, typename Functions::mapped_type function) {
  std::shared_ptr<const Functions> before;
  const std::scoped_lock lock(*mutex);
  auto changed = std::make_shared<Functions>(**functions);
  (*changed)[FoldCase(name)] = std::move(function);
  before = std::exchange(*functions, std::move(changed));
}

}  // namespace

Session::Session(SessionOptions options) : shared_(std::make_shared<Shared>()) {
  shared_->validity = Guarded([&] { return Validate(options) & PinAllowedFolders(&options); });
  shared_->options = std::move(options);
}

SessionPtr Session::WithStop(arrow::StopToken stop) const {
  auto copy = std::make_shared<Session>(*this);
  copy->stop_ = std::move(stop);
  return copy;
}

SessionPtr Session::NewConnection() const {
  auto copy = std::make_shared<Session>(*this);
  copy->changes_ = std::make_shared<std::atomic<int64_t>>();
  return copy;
}

SessionPtr Session::WithFallback(std::shared_ptr<const FallbackFinder> fallback) const {
  auto copy = std::make_shared<Session>(*this);
  copy->fallback_ = std::move(fallback);
  return copy;
}

SessionPtr Session::Clone() const {
  auto copy = std::make_shared<Session>(options());
  // The constructor resolves the links in allowed_directories again, and they may have changed.
  copy->shared_->options = options();
  copy->stop_ = stop_;
  copy->fallback_ = fallback_;
  copy->catalog().CopyFrom(catalog());
  copy->shared_->monitor = shared_->monitor;
  copy->shared_->functions = MakeEnvironment().context.user_functions;
  copy->shared_->table_functions = table_functions();
  const std::scoped_lock lock(shared_->mutex);
  copy->shared_->variables = shared_->variables;
  copy->shared_->prepared = shared_->prepared;
  return copy;
}

SessionOptions Session::options() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->options;
}

Result<SessionOptions> Session::CheckedOptions() const {
  const std::scoped_lock lock(shared_->mutex);
  RETURN_IF_ERROR(shared_->validity);
  return SessionOptions(shared_->options);
}

Status Session::Set(std::string_view name, std::string_view value, Setter setter) const {
  const std::scoped_lock lock(shared_->mutex);
  ASSIGN_OR_RETURN(SessionOptions changed, WithSetting(shared_->options, name, value, setter));
  if (!shared_->validity.ok()) shared_->validity = Guarded([&] { return Validate(changed); });
  shared_->options = std::move(changed);
  return Status::OK();
}

void Session::AddFunction(const Overloads& overloads) {
  AddTo(&shared_->functions, &shared_->mutex, overloads.front()->name, overloads);
}

void Session::AddTableFunction(const std::string& name, TableFunction function) {
  AddTo(&shared_->table_functions, &shared_->mutex, name,
        std::make_shared<const TableFunction>(std::move(function)));
}

void Session::SetVariable(const std::string& name, const std::optional<Value>& value) const {
  const std::scoped_lock lock(shared_->mutex);
  auto changed = std::make_shared<Variables>(*shared_->variables);
  changed->erase(name);
  if (value) changed->emplace(name, *value);
  shared_->variables = std::move(changed);
}

void Session::SetPrepared(std::string_view name,
                          std::shared_ptr<const ast::Statement> statement) const {
  const std::scoped_lock lock(shared_->mutex);
  if (statement == nullptr) {
    shared_->prepared.erase(FoldCase(name));
  } else {
    shared_->prepared.insert_or_assign(FoldCase(name), std::move(statement));
  }
}

std::shared_ptr<const ast::Statement> Session::FindPrepared(std::string_view name) const {
  const std::scoped_lock lock(shared_->mutex);
  const auto found = shared_->prepared.find(FoldCase(name));
  return found != shared_->prepared.end() ? found->second : nullptr;
}

Environment Session::MakeEnvironment(std::shared_ptr<const std::string> source,
                                     Span statement) const {
  auto definitions = catalog().definitions();
  const std::scoped_lock lock(shared_->mutex);
  Environment environment = Environment::InZone(shared_->options.time_zone);
  environment.context.user_functions = shared_->functions;
  environment.context.session_state = std::make_shared<const SessionState>(SessionState{
      shared_->options, shared_->variables, std::move(definitions), source, statement});
  environment.source = std::move(source);
  return environment;
}

std::shared_ptr<const TableFunctions> Session::table_functions() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->table_functions;
}

CatalogResolver Session::MakeResolver(const BindContext& context, const TaskContext& task) const {
  return {catalog(),
          context,
          task,
          {.table_functions = table_functions(), .run_query = RunPlanningQuery},
          fallback_};
}

std::shared_ptr<TaskContext> Session::StartTask() const {
  // Constants that are computed while planning count against the limit too.
  return StartTask(options());
}

std::shared_ptr<TaskContext> Session::StartTask(const SessionOptions& settings) const {
  shared_->budget->set_limit(settings.memory_limit);
  return std::make_shared<TaskContext>(settings, shared_->budget, shared_->monitor, stop_);
}

Result<std::shared_ptr<arrow::Schema>> Session::OutputOf(const Relation& relation) const {
  return OutputSchema(relation, options().duplicate_output_names);
}

}  // namespace bowstring
