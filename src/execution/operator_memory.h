// An operator's memory, and the rule for when it spills.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "runtime/profile.h"

namespace bowstring {

// It reports to the profile of the node that was running when it was made. Thread-safe.
class OperatorMemory : public MemoryReservation {
 public:
  OperatorMemory(const TaskContext& query, std::string holder);
  OperatorMemory(const OperatorMemory&) = delete;
  OperatorMemory& operator=(const OperatorMemory&) = delete;
  ~OperatorMemory();

  // An empty reservation for another step of the same operator.
  std::shared_ptr<OperatorMemory> Fresh() const;

  const TaskContext& query() const { return query_; }

  // Whether to keep `more` bytes rather than spill. An operator spills once it would hold more
  // memory than remains free for its query. So there is always room for its own copies, for the
  // operators after it and for other queries, and no operator has to ask another for memory back.
  bool HasRoomFor(size_t more) const;

  // How many bytes one thread should gather before it works on them.
  size_t work_bytes() const;

  void CountSpilled(size_t bytes) const;

 private:
  const TaskContext& query_;
  NodeProfile* profile_ = ScopedTimer::Current();
  // By the whole operator.
  std::shared_ptr<std::atomic<size_t>> spilled_ = std::make_shared<std::atomic<size_t>>();
};

using MemoryPtr = std::shared_ptr<OperatorMemory>;

inline MemoryPtr MakeMemory(const TaskContext& query, std::string holder) {
  return std::make_shared<OperatorMemory>(query, std::move(holder));
}

}  // namespace bowstring
