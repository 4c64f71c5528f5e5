#include "formats/write/writer_memory.h"

#include <algorithm>

#include "runtime/cancellation.h"
#include "runtime/task_context.h"

namespace bowstring {

WriterMemory::WriterMemory(size_t most) : most_(most) {
  constexpr int64_t kShare = 8;
  const TaskContext* query = CurrentQuery::Get();
  if (query == nullptr) return;
  memory_.emplace(query->budget(), "writer");
  most_ = std::min<size_t>(most, query->budget()->limit() / kShare);
}

Status WriterMemory::Hold(size_t bytes) {
  bytes_ = bytes;
  return memory_ ? memory_->GrowTo(bytes) : Status::OK();
}

}  // namespace bowstring
