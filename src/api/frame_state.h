// How a session makes DataFrames.
#pragma once

#include <memory>
#include <string>

#include "bowstring/data_frame.h"
#include "bowstring/session_context.h"
#include "formats/write/file_writer.h"
#include "statements/session.h"

namespace bowstring {

struct DataFrame::Impl {
  SessionPtr session;
  std::shared_ptr<const Surroundings> surroundings;
  LogicalPlanBuilder builder;
  // The SQL that the plan's spans point into, or null.
  std::shared_ptr<const std::string> source;
  Replan replan;
  bool has_result = true;
};

// Blames the step, unless the failure is that of an earlier one, as a subquery's is.
Status InStep(const Status& failure, const char* step, Caller caller);

class FrameFactory {
 public:
  // Nothing makes the frame of a statement without a result.
  static DataFrame Make(SessionPtr session, const Result<std::optional<Planned>>& planned,
                        std::shared_ptr<const std::string> source = nullptr);

  // `body` gives what Make takes, and may throw.
  template <typename Body>
  static DataFrame From(const SessionPtr& session, Body body,
                        std::shared_ptr<const std::string> source = nullptr) {
    auto planned = Guarded([&]() -> Result<std::optional<Planned>> { return body(); });
    try {
      return Make(session, planned, source);
    } catch (const std::bad_alloc&) {
      // A statement that has had its effect must not be said to have failed.
      if (!planned.ok() || *planned) planned = StatusFromCurrentException();
      return Make(session, planned, std::move(source));
    }
  }

  static Status Write(const DataFrame& frame, const Result<FileWriter>& writer);

  // Calls `run` with the frame's optimized query, and again if that has to start over.
  struct Runnable {
    Session::Prepared prepared;
    // A plan whose columns share a name has none, and can still be explained.
    Result<std::shared_ptr<arrow::Schema>> schema;
    std::shared_ptr<const std::string> source;
  };
  static Status Run(const DataFrame& frame, const std::function<Status(const Runnable&)>& run);

  static const Session& SessionOf(const SessionContext& context) { return *context.session_; }

  // The frame where SQL has a query. It is planned with the types that its files have by then.
  static ast::QueryPtr AsQuery(const DataFrame& frame);
};

}  // namespace bowstring
