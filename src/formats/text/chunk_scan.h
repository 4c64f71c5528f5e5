// The base of the scans of text files. Each chunk is a morsel.
#pragma once

#include <mutex>

#include "formats/text/chunk_stream.h"
#include "plan/table.h"

namespace bowstring {

class ChunkScan : public TableScan {
 public:
  ChunkScan(ChunkStream chunks, const TaskContext& query)
      : chunks_(std::move(chunks)), batch_size_(query.batch_size()), budget_(query.budget()) {}

  size_t morsel_count() const override { return SIZE_MAX; }

  // Only fetching a chunk takes turns; the cursors decode theirs at once.
  class Cursor : public ScanCursor {
   public:
    explicit Cursor(ChunkScan* scan) : scan_(scan), memory_(scan->budget_, "scan") {}

    Result<std::optional<size_t>> NextMorsel() final {
      const std::scoped_lock lock(scan_->mutex_);
      RETURN_IF_ERROR(scan_->status_);
      auto next = Guarded([&] { return scan_->chunks_.Next(); });
      RETURN_IF_ERROR(scan_->status_ = next.status());
      fetched_ = next.MoveValueUnsafe();
      return fetched_ ? std::optional(scan_->morsels_++) : std::nullopt;
    }

    Result<size_t> NextBatch(size_t /*batches*/) final {
      // The text, the index of its cells, and their values.
      constexpr size_t kBytesPerByte = 4;
      if (fetched_) {
        RETURN_IF_ERROR(memory_.GrowTo(kBytesPerByte * fetched_->text.size()));
        ASSIGN_OR_RETURN(rows_, Enter(*std::exchange(fetched_, std::nullopt)));
        offset_ = size_ = 0;
      }
      offset_ += size_;
      return size_ = std::min(scan_->batch_size_, rows_ - offset_);
    }

   protected:
    // Called for each new chunk. Returns its number of rows.
    virtual Result<size_t> Enter(Chunk chunk) = 0;

    // The window: `size()` of the chunk's rows, from `offset()`.
    size_t offset() const { return offset_; }
    size_t size() const { return size_; }

    // For what it has decoded.
    MemoryReservation& memory() { return memory_; }

   private:
    ChunkScan* scan_;
    MemoryReservation memory_;
    std::optional<Chunk> fetched_;
    size_t rows_ = 0;
    size_t offset_ = 0;
    size_t size_ = 0;
  };

 private:
  std::mutex mutex_;
  ChunkStream chunks_;
  Status status_;
  size_t morsels_ = 0;
  size_t batch_size_;
  std::shared_ptr<MemoryBudget> budget_;
};

}  // namespace bowstring
