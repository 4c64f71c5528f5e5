#include "execution/operator_memory.h"

#include <algorithm>

namespace bowstring {

OperatorMemory::OperatorMemory(const TaskContext& query, std::string holder)
    : MemoryReservation(query.budget(), std::move(holder)), query_(query) {}

OperatorMemory::~OperatorMemory() {
  if (profile_ != nullptr) profile_->peak_bytes = std::max(profile_->peak_bytes.load(), peak());
}

MemoryPtr OperatorMemory::Fresh() const {
  MemoryPtr fresh = MakeMemory(query_, holder());
  fresh->profile_ = profile_;
  fresh->spilled_ = spilled_;
  return fresh;
}

bool OperatorMemory::HasRoomFor(size_t more) const {
  // When forced, room is a share of what has been spilled. Inputs of any size then take every
  // path, in few pieces.
  constexpr size_t kForcedShare = 8;
  if (query_.options().force_spilling) return held() + more <= *spilled_ / kForcedShare;
  return static_cast<int64_t>(held() + (2 * more)) <= query_.budget()->available();
}

size_t OperatorMemory::work_bytes() const {
  constexpr int64_t kLeast = 16 << 10;
  constexpr int64_t kMost = 32 << 20;
  if (query_.options().force_spilling) return std::min<size_t>(*spilled_ / 8, kMost);
  return std::clamp(query_.budget()->available() / static_cast<int64_t>(8 * query_.threads()),
                    kLeast, kMost);
}

void OperatorMemory::CountSpilled(size_t bytes) const {
  *spilled_ += bytes;
  if (profile_ != nullptr) profile_->spilled_bytes += static_cast<int64_t>(bytes);
}

}  // namespace bowstring
