// Running a query or a statement again after a wrong guess of a CSV or JSON type. retry.cc says
// how.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "statements/session.h"
#include "tables/stream_table.h"

namespace bowstring {

// One try at running a query or a statement. All that executes one goes through an Attempt.
class Attempt {
 public:
  // Calls `body`, and calls it again for as long as it fails in a way that wider types may mend.
  // So a `body` that fails must have had no effect. It may throw.
  static Status Run(const Session& session, const std::function<Status(Attempt*)>& body);

  const Session& session() const { return session_; }

  // For a query that was bound before the first attempt: its relation for this one.
  Result<Relation> RelationOf(const BoundQuery& query);
  // For a statement that is bound in each attempt. Names mean what they did in the first.
  Result<CatalogResolver*> MakeResolver(const BindContext& context);

  // An optimized plan, such that the next attempt can have the rows of its streams too.
  PlanPtr KeepStreams(const PlanPtr& plan);

  // For rows that cannot be taken back once they are read. It waits for the first batch if that may
  // still call for a retry, and after it there is none.
  Result<ReaderPtr> Commit(ReaderPtr rows);

 private:
  // What lasts from one attempt to the next.
  struct History {
    int failures = 0;
    KeptStreams streams;
    std::optional<ResolvedNames> names;
  };

  Attempt(const Session& session, History* history)
      : session_(session), history_(*history), task_(session.StartTask()) {}

  const Session& session_;
  History& history_;
  std::shared_ptr<TaskContext> task_;
  std::optional<CatalogResolver> resolver_;
  bool can_rebind_ = true;
  bool can_retry_ = false;
};

// Whether binding the plan's query again may give its columns other types.
bool TypesMayChange(const PlanPtr& plan);

// A frame in the place of a query in SQL, or as a subquery of another frame.
ast::QueryPtr AsSubquery(const BoundQuery& frame);

}  // namespace bowstring
