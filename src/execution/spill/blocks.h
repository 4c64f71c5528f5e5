// Rows that an operator has put aside, in memory or on disk.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "execution/operator_memory.h"
#include "runtime/spill_file.h"
#include "vector/vector.h"

namespace bowstring {

class BlockStore;

// Some rows. Copies share them, and the last one gives back their memory or their file.
class Block {
 public:
  // Rows that are accounted for elsewhere.
  explicit Block(Batch rows);

  size_t size() const { return size_; }
  // What the rows take in memory, now or once they are read.
  size_t bytes() const { return bytes_; }
  bool is_in_memory() const { return rows_ != nullptr; }

  Result<Batch> Read() const;

 private:
  friend class BlockStore;
  Block(size_t size, size_t bytes) : size_(size), bytes_(bytes) {}

  size_t size_;
  size_t bytes_;
  std::shared_ptr<const Batch> rows_;
  std::shared_ptr<const SpillFile> file_;
  size_t offset_ = 0;
  size_t length_ = 0;
};

using Blocks = std::vector<Block>;

size_t RowsOf(std::span<const Block> blocks);
size_t BytesOf(std::span<const Block> blocks);

// Makes blocks. Those on disk share one file, which it creates for the first. Thread-safe.
class BlockStore {
 public:
  explicit BlockStore(MemoryPtr memory) : memory_(std::move(memory)) {}

  // In memory if there is room.
  Result<Block> Keep(const Batch& rows);

  Result<Block> Spill(const Batch& rows);
  // Spills the `picked` rows, in blocks of `step`.
  Status Spill(const Batch& rows, Selection picked, size_t step, Blocks* blocks);

  // How many of the rows, which take `bytes`, make a block of about `block_bytes`.
  size_t StepFor(const Batch& rows, size_t bytes, size_t block_bytes) const;

 private:
  struct Disk {
    std::unique_ptr<SpillFile> file;
    // For the blocks themselves.
    MemoryPtr memory;
  };

  Result<std::shared_ptr<Disk>> OpenDisk();

  MemoryPtr memory_;
  std::mutex mutex_;
  std::shared_ptr<Disk> disk_;
};

}  // namespace bowstring
