// A join of some right rows, which are held in memory, with the left rows that stream past them.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "execution/join/join_layout.h"
#include "execution/join/join_table.h"
#include "execution/spill/blocks.h"

namespace bowstring {

// For when the same left rows pass several chunks of right rows. Their last column is then their
// number, as a BIGINT.
struct ChunkProgress {
  // Ordered so that the greater of two is their OR.
  enum Outcome : uint8_t { kUnmatched, kUnknown, kMatched };

  std::vector<Outcome> outcomes;
  bool is_last_chunk = false;
};

class HashJoin : public std::enable_shared_from_this<HashJoin> {
 public:
  // About what its table takes, beside the rows.
  static constexpr size_t kBytesPerRow = 16;

  HashJoin(std::shared_ptr<const JoinLayout> layout, MemoryPtr memory,
           std::shared_ptr<ChunkProgress> progress = nullptr);

  // The rows have the layout's build schema.
  Status Build(Blocks right);

  // These come after Build. The filters drop left rows that can have no effect.
  std::vector<RuntimeFilter> MakeRuntimeFilters() const;
  Pipeline Probe(Pipeline left);

 private:
  class Prober;

  Vector BuildColumn(size_t column, Selection rows) const;
  Pipeline RemainingRight();

  std::shared_ptr<const JoinLayout> layout_;
  MemoryPtr memory_;
  const TaskContext& query_;
  std::shared_ptr<ChunkProgress> progress_;

  Batch build_;
  JoinTable table_;
  // Stands in for the table if there are bounds.
  std::optional<RangeIndex> ranges_;
  std::vector<std::atomic<uint8_t>> right_matched_;
};

}  // namespace bowstring
