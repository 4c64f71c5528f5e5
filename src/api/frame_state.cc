#include "api/frame_state.h"

#include <new>

#include "binder/column_origins.h"

namespace bowstring {
namespace {

DataFrame NewFrame(const SessionPtr& session, const Result<StatementResult>& result,
                   const std::shared_ptr<const std::string>& source) {
  FrameState state{.session = session->fallback() ? session->WithFallback(nullptr) : session,
                   .time_zone = session->options().time_zone,
                   .source = source};
  if (!result.ok()) {
    state.status = WithSource(result.status(), source);
    return PrivateAccess::FrameOf(std::move(state));
  }
  state.has_result = result->rows.has_value();
  state.rows_affected = result->rows_affected;
  state.query =
      result->rows ? *result->rows : BoundQuery{Relation::Of(PlanNode::Make(plan::Values{}))};
  state.status = WithNewOrigins(std::move(state.query.relation)).Value(&state.query.relation);
  return PrivateAccess::FrameOf(std::move(state));
}

}  // namespace

Status FrameState::RunAttempts(const std::function<Status(Attempt*, const Relation&)>& body) const {
  if (!status.ok()) return WithSource(status, source);
  const auto run = [&](Attempt* attempt) {
    ASSIGN_OR_RETURN(const Relation relation, attempt->RelationOf(query));
    return body(attempt, relation);
  };
  return WithSource(Attempt::Run(*session, std::cref(run)), source);
}

Status FrameState::CheckHasResult() const {
  if (!status.ok() || has_result) return status;
  return Error(ErrorCode::kInvalidArgument, "the statement has no result to write").ToStatus();
}

DataFrame MakeFrame(const SessionPtr& session, const Result<StatementResult>& result,
                    const std::shared_ptr<const std::string>& source) {
  try {
    return NewFrame(session, result, source);
  } catch (const std::bad_alloc&) {
    // A statement that has had its effect must not be said to have failed.
    if (result.ok() && !result->rows) return NewFrame(session, result, source);
    return NewFrame(session, StatusFromCurrentException(), source);
  }
}

Status InStep(const Status& failure, const char* step, Caller caller) {
  Diagnostic diagnostic = Diagnostic::From(failure);
  if (!diagnostic.step.empty()) return failure;
  diagnostic.step = step;
  if (caller.file != nullptr) {
    diagnostic.file = caller.file;
    diagnostic.line = caller.line;
  }
  return diagnostic.ToStatus();
}

}  // namespace bowstring
