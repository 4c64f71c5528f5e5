#include "execution/spill/blocks.h"

#include <algorithm>

#include "execution/spill/block_codec.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {
namespace {

struct Reserved {
  Reserved(Batch batch, MemoryPtr from) : rows(std::move(batch)), memory(std::move(from)) {}
  Reserved(const Reserved&) = delete;
  Reserved& operator=(const Reserved&) = delete;
  ~Reserved() { memory->Shrink(bytes); }

  Batch rows;
  MemoryPtr memory;
  size_t bytes = 0;
};

}  // namespace

Block::Block(Batch rows)
    : size_(rows.size), bytes_(0), rows_(std::make_shared<const Batch>(std::move(rows))) {}

Result<Batch> Block::Read() const {
  if (is_in_memory()) return Batch(*rows_);
  const Buffer buffer = Buffer::Allocate(length_);
  const std::span bytes(buffer.as<char>(), length_);
  RETURN_IF_ERROR(file_->Read(offset_, bytes));
  return Decode(bytes);
}

size_t RowsOf(std::span<const Block> blocks) {
  size_t rows = 0;
  for (const Block& block : blocks) rows += block.size();
  return rows;
}

size_t BytesOf(std::span<const Block> blocks) {
  size_t bytes = 0;
  for (const Block& block : blocks) bytes += block.bytes();
  return bytes;
}

Result<Block> BlockStore::Keep(const Batch& rows) {
  const auto kept = std::make_shared<Reserved>(Compact(rows), memory_);
  Block block(rows.size, EstimateBytes(kept->rows));
  if (!memory_->HasRoomFor(block.bytes())) return Spill(kept->rows);
  RETURN_IF_ERROR(memory_->Resize(&kept->bytes, block.bytes()));
  block.rows_ = {kept, &kept->rows};
  return block;
}

Result<Block> BlockStore::Spill(const Batch& rows) {
  RETURN_IF_ERROR(memory_->query().CheckRunning());
  ASSIGN_OR_RETURN(const auto disk, OpenDisk());
  RETURN_IF_ERROR(disk->memory->Grow(sizeof(Block)));
  ASSIGN_OR_RETURN(const EncodedBatch encoded, Encode(rows));
  Block block(rows.size, encoded.decoded_bytes);
  ASSIGN_OR_RETURN(block.offset_, disk->file->Append(encoded.bytes()));
  block.length_ = encoded.size;
  block.file_ = {disk, disk->file.get()};
  memory_->CountSpilled(encoded.size);
  return block;
}

Status BlockStore::Spill(const Batch& rows, Selection picked, size_t step, Blocks* blocks) {
  for (size_t at = 0; at < picked.size(); at += step) {
    ASSIGN_OR_RETURN(Block block,
                     Spill(Take(rows, picked.subspan(at, std::min(step, picked.size() - at)))));
    blocks->push_back(std::move(block));
  }
  return Status::OK();
}

size_t BlockStore::StepFor(const Batch& rows, size_t bytes, size_t block_bytes) const {
  const size_t worthwhile = std::max(block_bytes, 4 * kBytesPerVector * rows.columns.size());
  return std::clamp<size_t>(rows.size * worthwhile / std::max<size_t>(bytes, 1), 1,
                            memory_->query().batch_size());
}

Result<std::shared_ptr<BlockStore::Disk>> BlockStore::OpenDisk() {
  const std::scoped_lock lock(mutex_);
  if (disk_ == nullptr) {
    ASSIGN_OR_RETURN(auto file, SpillFile::Create(memory_->query().options().temp_directory));
    disk_ = std::make_shared<Disk>(std::move(file), memory_->Fresh());
  }
  return disk_;
}

}  // namespace bowstring
