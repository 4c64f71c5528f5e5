#include "runtime/cancellation.h"

#include <utility>

#include "runtime/task_context.h"

namespace bowstring {
namespace {

thread_local const TaskContext* current = nullptr;

}  // namespace

CurrentQuery::CurrentQuery(const TaskContext* query) : previous_(std::exchange(current, query)) {}

CurrentQuery::~CurrentQuery() { current = previous_; }

const TaskContext* CurrentQuery::Get() { return current; }

void CheckCancelled() {
  if (current == nullptr) return;
  if (Status status = current->CheckRunning(); !status.ok()) throw Failure(std::move(status));
}

}  // namespace bowstring
