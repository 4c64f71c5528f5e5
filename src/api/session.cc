#include "api/session.h"

#include "execution/executor.h"
#include "logical/plan_printer.h"
#include "logical/plan_util.h"
#include "optimizer/optimizer.h"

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

}  // namespace

Session::Session(SessionOptions options)
    : options_(std::move(options)), validity_(Guarded([&] { return Validate(options_); })) {}

SessionOptions Session::options() const {
  const std::scoped_lock lock(mutex_);
  return options_;
}

Result<SessionOptions> Session::CheckedOptions() const {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(validity_);
  return options_;
}

Status Session::Set(std::string_view name, std::string_view value) {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(options_.Set(name, value));
  validity_ = Guarded([&] { return Validate(options_); });
  return Status::OK();
}

std::shared_ptr<QueryContext> Session::StartWork() const {
  return std::make_shared<QueryContext>(options(), budget_, activity_);
}

Result<Session::Prepared> Session::Prepare(const Relation& relation) const {
  ASSIGN_OR_RETURN(const SessionOptions settings, CheckedOptions());
  budget_->set_limit(settings.memory_limit);
  auto query = std::make_shared<QueryContext>(settings, budget_, activity_);
  ASSIGN_OR_RETURN(PlanPtr plan, Optimize(relation.VisiblePlan(), settings));
  double rows = 0;
  VisitPlan(plan, [&](const PlanPtr& node) {
    if (const auto* scan = node->As<plan::Scan>()) rows += scan->provider->EstimateRows();
  });
  activity_->rows_expected = static_cast<int64_t>(std::min(rows, 1e18));
  activity_->rows_scanned = 0;
  return Prepared{std::move(plan), std::move(query)};
}

Result<std::shared_ptr<arrow::Table>> Session::Collect(
    const Relation& relation, const std::shared_ptr<arrow::Schema>& schema) const {
  ASSIGN_OR_RETURN(const Prepared prepared, Prepare(relation));
  return CollectPlan(prepared.plan, schema, *prepared.query);
}

Result<std::string> Session::Explain(const Relation& relation, bool analyze) const {
  ASSIGN_OR_RETURN(const Prepared prepared, Prepare(relation));
  return analyze ? AnalyzePlan(prepared.plan, *prepared.query) : PrintPlan(prepared.plan);
}

}  // namespace bowstring
