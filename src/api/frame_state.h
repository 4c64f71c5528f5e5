// What a DataFrame holds, and how the public classes make and run one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "bowstring/data_frame.h"
#include "bowstring/session_context.h"
#include "statements/bound_statement.h"
#include "statements/retry.h"

namespace bowstring {

struct FrameState {
  // Calls `body` with an Attempt and the frame's relation for it, and gives the last call's Status
  // or Result. Any failure is made to point into the frame's SQL.
  template <typename Body>
  auto Run(const Body& body) const {
    using Outcome = decltype(body(std::declval<Attempt*>(), query.relation));
    std::optional<Outcome> outcome;
    const auto keep = [&](Attempt* attempt, const Relation& relation) -> Status {
      return arrow::ToStatus(outcome.emplace(body(attempt, relation)));
    };
    // A std::function of a reference allocates nothing, and so cannot throw.
    const Status failure = RunAttempts(std::cref(keep));
    return failure.ok() ? std::move(*outcome) : Outcome(failure);
  }
  Status RunAttempts(const std::function<Status(Attempt*, const Relation&)>& body) const;

  // Fails for a frame that has failed, or whose statement gives no rows.
  Status CheckHasResult() const;

  SessionPtr session;
  Status status;
  // Empty after a failure.
  BoundQuery query;
  // The session's when the frame's first step was made. Its later steps keep to it.
  std::string time_zone;
  // The SQL that the plan's spans point into, or null.
  std::shared_ptr<const std::string> source;
  bool has_result = true;
  std::optional<int64_t> rows_affected{};
};

// The public classes' friend.
struct PrivateAccess {
  static DataFrame FrameOf(FrameState state) {
    return DataFrame(std::make_shared<const FrameState>(std::move(state)));
  }
  static const FrameState& StateOf(const DataFrame& frame) { return *frame.state_; }
  static const Session& SessionOf(const SessionContext& context) { return *context.session_; }
};

// The first step of a frame, or else a frame that has failed.
DataFrame MakeFrame(const SessionPtr& session, const Result<StatementResult>& result,
                    const std::shared_ptr<const std::string>& source = nullptr);

// `body` gives what MakeFrame takes, and may throw.
template <typename Body>
DataFrame MakeFrameFrom(const SessionPtr& session, const Body& body,
                        const std::shared_ptr<const std::string>& source = nullptr) {
  const auto run = [&]() -> Result<StatementResult> {
    ASSIGN_OR_RETURN(auto made, arrow::ToResult(body()));
    return StatementResult(std::move(made));
  };
  return MakeFrame(session, Guarded(run), source);
}

// Blames the step, unless the failure is that of an earlier one, as a subquery's is.
Status InStep(const Status& failure, const char* step, Caller caller);

}  // namespace bowstring
