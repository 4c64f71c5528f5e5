#include "runtime/cancellation.h"

#include <utility>

#include "runtime/task_context.h"

namespace bowstring {
namespace {

thread_local const TaskContext* current = nullptr;
thread_local const TaskContext* current_or_caller = nullptr;

}  // namespace

CurrentQuery::CurrentQuery(const TaskContext* query)
    : previous_(std::exchange(current, query)), previous_or_caller_(current_or_caller) {
  if (query != nullptr) current_or_caller = query;
}

CurrentQuery::~CurrentQuery() {
  current = previous_;
  current_or_caller = previous_or_caller_;
}

const TaskContext* CurrentQuery::Get() { return current; }

const TaskContext* CurrentQuery::GetOrCaller() { return current_or_caller; }

void CheckCancelled() {
  if (current == nullptr) return;
  if (Status status = current->CheckRunning(); !status.ok()) throw Failure(std::move(status));
}

}  // namespace bowstring
