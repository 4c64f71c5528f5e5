#include "statements/session.h"

#include <arrow/table.h>

#include "execution/executor.h"
#include "optimizer/optimizer.h"
#include "plan/plan_printer.h"
#include "plan/plan_util.h"
#include "runtime/cancellation.h"
#include "sql/planner.h"
#include "catalog/catalog_resolver.h"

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

Status CheckUncorrelated(const PlanPtr& plan) {
  if (OuterReferences(plan).empty()) return Status::OK();
  return Error(ErrorCode::kUnknownColumn, "an outer column is used outside its frame")
      .Detail(
          "a frame that has one runs only as a subquery of that column's frame, or joined to it")
      .ToStatus();
}

class Session::FrameSurroundings : public Surroundings {
 public:
  explicit FrameSurroundings(const Session& session)
      : shared_(session.shared_), options_(session.options()) {}

  Environment MakeEnvironment() const override {
    const auto shared = shared_.lock();
    const Session session = shared ? Session(shared) : Session(options_);
    Environment environment = session.MakeEnvironment();
    environment.context.time_zone = options_.time_zone;
    environment.plan_subquery = [session, environment](const syntax::Query& query, Binder* outer) {
      const auto work = session.StartTask();
      CatalogResolver resolver(session, *work);
      return SqlPlanner(&resolver, environment).Plan(static_cast<const ast::Query&>(query), outer);
    };
    return environment;
  }

  std::shared_ptr<TaskContext> StartTask() const override {
    const auto shared = shared_.lock();
    return shared ? Session(shared).StartTask() : nullptr;
  }

 private:
  std::weak_ptr<Shared> shared_;
  SessionOptions options_;
};

Session::Session(SessionOptions options) : shared_(std::make_shared<Shared>()) {
  shared_->validity = Guarded([&] { return Validate(options) & PinAllowedFolders(&options); });
  shared_->options = std::move(options);
}

SessionPtr Session::WithStop(arrow::StopToken stop) const {
  auto copy = std::make_shared<Session>(*this);
  copy->stop_ = std::move(stop);
  return copy;
}

SessionPtr Session::ForOneRun() const {
  auto copy = std::make_shared<Session>(*this);
  if (streams_ == nullptr) copy->streams_ = std::make_shared<KeptStreams>();
  return copy;
}

SessionPtr Session::Clone() const {
  auto copy = std::make_shared<Session>(options());
  // As they are pinned here, not as their links lead now.
  copy->shared_->options = options();
  copy->stop_ = stop_;
  copy->catalog().CopyFrom(catalog());
  copy->shared_->monitor = shared_->monitor;
  copy->shared_->functions = MakeEnvironment().context.user_functions;
  copy->shared_->table_functions = table_functions();
  copy->shared_->is_rehearsal = true;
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

Status Session::Set(std::string_view name, std::string_view value, Setter setter) {
  const std::scoped_lock lock(shared_->mutex);
  ASSIGN_OR_RETURN(SessionOptions changed, WithSetting(shared_->options, name, value, setter));
  if (!shared_->validity.ok()) shared_->validity = Guarded([&] { return Validate(changed); });
  shared_->options = std::move(changed);
  return Status::OK();
}

void Session::AddFunction(const FunctionPtr& function) {
  AddTo(&shared_->functions, &shared_->mutex, function->name, function);
}

void Session::AddTableFunction(const std::string& name, TableFunction function) {
  AddTo(&shared_->table_functions, &shared_->mutex, name,
        std::make_shared<const TableFunction>(std::move(function)));
}

Environment Session::MakeEnvironment() const {
  const std::scoped_lock lock(shared_->mutex);
  Environment environment = Environment::InZone(shared_->options.time_zone);
  environment.context.user_functions = shared_->functions;
  return environment;
}

std::shared_ptr<const TableFunctions> Session::table_functions() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->table_functions;
}

std::shared_ptr<const Surroundings> Session::MakeSurroundings() const {
  return std::make_shared<const FrameSurroundings>(*this);
}

std::shared_ptr<TaskContext> Session::StartTask() const {
  // Constants that are computed while planning count against the limit too.
  return StartTask(options());
}

std::shared_ptr<TaskContext> Session::StartTask(const SessionOptions& settings) const {
  shared_->budget->set_limit(settings.memory_limit);
  return std::make_shared<TaskContext>(settings, shared_->budget, shared_->monitor, stop_);
}

std::function<std::shared_ptr<TaskContext>()> Session::WorkStarter() const {
  return [settings = options(), budget = shared_->budget, monitor = shared_->monitor] {
    return std::make_shared<TaskContext>(settings, budget, monitor, arrow::StopToken());
  };
}

Result<std::shared_ptr<arrow::Schema>> Session::OutputOf(const Relation& relation) const {
  return OutputSchema(relation, options().duplicate_output_names);
}

Result<Session::Prepared> Session::Prepare(const Relation& relation) const {
  ASSIGN_OR_RETURN(const SessionOptions settings, CheckedOptions());
  auto query = StartTask(settings);
  RETURN_IF_ERROR(query->CheckRunning());
  const CurrentQuery current(query.get());
  RETURN_IF_ERROR(CheckUncorrelated(relation.plan));
  ASSIGN_OR_RETURN(PlanPtr plan, Optimize(relation.VisiblePlan(), settings));
  plan = ForOneRun()->streams_->Apply(plan, HasGuessedTypes(plan));
  double rows = 0;
  VisitPlan(plan, [&](const PlanPtr& node) {
    if (const auto* scan = node->As<plan::Scan>()) rows += scan->table->EstimateRows();
  });
  monitor().rows_expected = static_cast<int64_t>(std::min(rows, 1e18));
  monitor().rows_scanned = 0;
  return Prepared{std::move(plan), std::move(query)};
}

Result<std::shared_ptr<arrow::Table>> Session::Collect(
    const Relation& relation, const std::shared_ptr<arrow::Schema>& schema) const {
  if (is_rehearsal()) return arrow::Table::FromRecordBatches(schema, {});
  ASSIGN_OR_RETURN(const Prepared prepared, Prepare(relation));
  return CollectPlan(prepared.plan, schema, *prepared.query);
}

Result<std::string> Session::Explain(const Relation& relation, bool analyze) const {
  if (is_rehearsal()) return PrintPlan(relation.plan);
  ASSIGN_OR_RETURN(const Prepared prepared, Prepare(relation));
  return analyze ? AnalyzePlan(prepared.plan, *prepared.query) : PrintPlan(prepared.plan);
}

}  // namespace bowstring
