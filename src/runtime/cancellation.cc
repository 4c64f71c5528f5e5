#include "runtime/cancellation.h"

#include <utility>

#include "runtime/task_context.h"

namespace bowstring {
namespace {

thread_local const QueryContext* current = nullptr;

}  // namespace

CurrentQuery::CurrentQuery(const QueryContext* query) : previous_(std::exchange(current, query)) {}

CurrentQuery::~CurrentQuery() { current = previous_; }

const QueryContext* CurrentQuery::Get() { return current; }

void StopPoint() {
  if (current == nullptr) return;
  if (Status status = current->CheckRunning(); !status.ok()) throw Failure(std::move(status));
}

}  // namespace bowstring
