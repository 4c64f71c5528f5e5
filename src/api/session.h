// What the copies of a SessionContext and their frames share.
#pragma once

#include <memory>
#include <mutex>

#include "api/directory.h"
#include "bowstring/options.h"
#include "common/query_context.h"

namespace bowstring {

// Thread-safe.
class Session {
 public:
  explicit Session(SessionOptions options);

  Directory& directory() { return directory_; }

  SessionOptions options() const;
  // Fails if the session was made with an option that is out of range.
  Result<SessionOptions> CheckedOptions() const;
  Status Set(std::string_view name, std::string_view value);

  Activity& activity() { return *activity_; }
  // For work that can be interrupted and can time out, such as sampling a file.
  std::shared_ptr<QueryContext> StartWork() const;

  // A query that is optimized and may start.
  struct Prepared {
    PlanPtr plan;
    std::shared_ptr<QueryContext> query;
  };
  Result<Prepared> Prepare(const Relation& relation) const;

  Result<std::shared_ptr<arrow::Table>> Collect(const Relation& relation,
                                                const std::shared_ptr<arrow::Schema>& schema) const;
  Result<std::string> Explain(const Relation& relation, bool analyze) const;

 private:
  Directory directory_;
  std::shared_ptr<MemoryBudget> budget_ = std::make_shared<MemoryBudget>();
  std::shared_ptr<Activity> activity_ = std::make_shared<Activity>();
  mutable std::mutex mutex_;
  SessionOptions options_;
  Status validity_;
};

}  // namespace bowstring
