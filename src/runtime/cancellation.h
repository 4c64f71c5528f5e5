// Stopping a query from code that has no status to return.
#pragma once

namespace bowstring {

class TaskContext;

// While it lives, this thread works for `query`, which may be null.
class CurrentQuery {
 public:
  explicit CurrentQuery(const TaskContext* query);
  CurrentQuery(const CurrentQuery&) = delete;
  CurrentQuery& operator=(const CurrentQuery&) = delete;
  ~CurrentQuery();

  static const TaskContext* Get();
  // The same, but in code of the program's it is the query that has called that code.
  static const TaskContext* GetOrCaller();

 private:
  const TaskContext* previous_;
  const TaskContext* previous_or_caller_;
};

// Throws a Failure if this thread's query is cancelled or out of time.
void CheckCancelled();

}  // namespace bowstring
