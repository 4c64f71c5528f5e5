// The types of CSV and JSON columns are guessed from a sample. A scan that meets a value which does
// not fit adds it to the sample that its FileSource keeps, and fails with wrong_guess. Opening that
// source again then gives wider types. This file binds the query again and starts over.
// On a cluster, distributed/restart.cc does the same with the values that the tasks report.
//
// A retry must differ from the first attempt in those types alone, so
//  - names are not looked up again, as the catalog may have changed: a QueryDefinition has what
//    they stood for, and so has the very FileSources whose samples have grown;
//  - a frame's columns keep their identities, so that the handles in later steps still find them.
//    If the new sample adds columns they cannot, and the query fails with the wrong guess;
//  - a stream, which can be read once, is kept in memory;
//  - there is no retry once rows have left for a place that they cannot be taken back from.
#include "statements/retry.h"

#include <utility>

#include <arrow/record_batch.h>

#include "binder/column_origins.h"
#include "runtime/cancellation.h"
#include "runtime/recursion.h"
#include "statements/query_definition.h"

namespace bowstring {
namespace {

// Each file is sampled whole after a few failures, so only files that keep changing come this far.
constexpr int kMostAttempts = 32;

// Whether this thread's innermost attempt follows one that failed.
thread_local bool is_retrying = false;

bool HasCode(const Status& status, ErrorCode code) {
  return !status.ok() && Diagnostic::From(status).code == code;
}

Result<Relation> Rebind(const BoundQuery& query, const TaskContext& task);

Status RebindViews(ResolvedNames* names, const TaskContext& task) {
  for (auto& [name, entry] : names->tables) {
    if (auto* view = std::get_if<BoundQuery>(&entry.content)) {
      ASSIGN_OR_RETURN(view->relation, Rebind(*view, task));
    }
  }
  return Status::OK();
}

Result<Relation> Rebind(const BoundQuery& query, const TaskContext& task) {
  if (query.definition == nullptr) return Relation(query.relation);
  CheckStackDepth();
  // On the heap, as this recursion is as deep as the frame has steps.
  const auto definition = std::make_unique<QueryDefinition>(*query.definition);
  std::vector<BoundQuery>& inputs = definition->inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i > 0 && inputs[i].definition && inputs[i].definition == inputs[0].definition) {
      inputs[i] = inputs[0];
    } else {
      ASSIGN_OR_RETURN(inputs[i].relation, Rebind(inputs[i], task));
    }
  }
  RETURN_IF_ERROR(RebindViews(&definition->names, task));
  const auto no_tables = std::make_unique<Catalog>();
  const auto resolver = std::make_unique<CatalogResolver>(
      *no_tables, definition->environment.context, task, std::move(definition->names));
  ASSIGN_OR_RETURN(BoundQuery again, BindQuery(std::move(*definition), resolver.get()));
  ASSIGN_OR_RETURN(again.relation, WithNewOrigins(std::move(again.relation)));
  return WithOriginsOf(query.relation.names, std::move(again.relation));
}

// What to report when a retry has failed in its turn. If the query does not fit the wider types,
// the value that called for them is the cause.
Status FailureOfRetry(const Status& wrong_guess, const Status& failure) {
  // Handles do not reach into a plan that has gained columns.
  if (HasCode(failure, ErrorCode::kUnknownColumn)) return wrong_guess;
  if (!HasCode(failure, ErrorCode::kTypeMismatch)) return failure;
  Diagnostic cause = Diagnostic::From(wrong_guess);
  cause.detail += "; with a type that holds this too, " + failure.message();
  cause.hint = "set nullstr if the value means NULL, or set types and use TRY_CAST";
  return cause.ToStatus();
}

// A reader whose first batch has been fetched already.
class PrefetchedReader : public arrow::RecordBatchReader {
 public:
  PrefetchedReader(ReaderPtr rows, Result<std::shared_ptr<arrow::RecordBatch>> first)
      : rows_(std::move(rows)), first_(std::move(first)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return rows_->schema(); }
  Status Close() override { return rows_->Close(); }
  Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    return first_ ? (*std::exchange(first_, std::nullopt)).Value(batch) : rows_->ReadNext(batch);
  }

 private:
  ReaderPtr rows_;
  std::optional<Result<std::shared_ptr<arrow::RecordBatch>>> first_;
};

}  // namespace

Status Attempt::Run(const Session& session, const std::function<Status(Attempt*)>& body) {
  return Guarded([&] {
    History history;
    Status wrong_guess;
    for (;;) {
      Attempt attempt(session, &history);
      const CurrentQuery current(attempt.task_.get());
      const bool was_retrying = std::exchange(is_retrying, history.failures > 0);
      Status status = Guarded([&] { return body(&attempt); });
      is_retrying = was_retrying;
      if (status.ok()) return status;
      if (!HasCode(status, ErrorCode::kWrongGuess))
        return history.failures > 0 ? FailureOfRetry(wrong_guess, status) : status;
      if (!attempt.can_retry_ || ++history.failures == kMostAttempts) return status;
      wrong_guess = std::move(status);
      if (attempt.resolver_) history.names = attempt.resolver_->names();
    }
  });
}

Result<Relation> Attempt::RelationOf(const BoundQuery& query) {
  can_rebind_ = query.definition != nullptr;
  return history_.failures > 0 ? Rebind(query, *task_) : Relation(query.relation);
}

Result<CatalogResolver*> Attempt::MakeResolver(const BindContext& context) {
  // Binding may read rows, as a PIVOT does, and has no effect.
  can_retry_ = true;
  if (!history_.names) return &resolver_.emplace(session_.MakeResolver(context, *task_));
  RETURN_IF_ERROR(RebindViews(&*history_.names, *task_));
  return &resolver_.emplace(session_.catalog(), context, *task_, *history_.names,
                            session_.fallback());
}

PlanPtr Attempt::KeepStreams(const PlanPtr& plan) {
  can_retry_ = can_rebind_ && TypesMayChange(plan);
  return history_.streams.Apply(plan, can_retry_);
}

Result<ReaderPtr> Attempt::Commit(ReaderPtr rows) {
  if (!can_retry_) return rows;
  auto first = rows->Next();
  if (HasCode(first.status(), ErrorCode::kWrongGuess)) return first.status();
  can_retry_ = false;
  return std::make_shared<PrefetchedReader>(std::move(rows), std::move(first));
}

bool TypesMayChange(const PlanPtr& plan) { return plan->has_guessed_types(); }

ast::QueryPtr AsSubquery(const BoundQuery& frame) {
  auto query = MakeTreeNode<ast::Query>();
  query->text = "subquery";
  // It binds itself again in a retry, which therefore need not search expressions for frames.
  query->frame = [frame]() -> Result<Relation> {
    return is_retrying ? Rebind(frame, *CurrentQuery::Get()) : Relation(frame.relation);
  };
  return query;
}

}  // namespace bowstring
