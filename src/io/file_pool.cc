#include "io/file_pool.h"

#include <arrow/memory_pool.h>

#include "io/error_capture.h"
#include "runtime/cancellation.h"
#include "runtime/task_context.h"

namespace bowstring {
namespace {

class CheckedPool : public arrow::MemoryPool {
 public:
  Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    RETURN_IF_ERROR(ErrorCapture::Record(CheckClaimedSize(size)));
    return ErrorCapture::Record(pool_->Allocate(size, alignment, out));
  }
  Status Reallocate(int64_t old_size, int64_t size, int64_t alignment, uint8_t** data) override {
    RETURN_IF_ERROR(ErrorCapture::Record(CheckClaimedSize(size)));
    return ErrorCapture::Record(pool_->Reallocate(old_size, size, alignment, data));
  }
  void Free(uint8_t* data, int64_t size, int64_t alignment) override {
    pool_->Free(data, size, alignment);
  }

  int64_t bytes_allocated() const override { return pool_->bytes_allocated(); }
  int64_t total_bytes_allocated() const override { return pool_->total_bytes_allocated(); }
  int64_t num_allocations() const override { return pool_->num_allocations(); }
  std::string backend_name() const override { return pool_->backend_name(); }

 private:
  arrow::MemoryPool* pool_ = arrow::default_memory_pool();
};

class ThrowingPool : public CheckedPool {
 public:
  Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    Status status = CheckedPool::Allocate(size, alignment, out);
    if (!status.ok()) throw Failure(std::move(status));
    return status;
  }
};

}  // namespace

Status CheckClaimedSize(int64_t bytes) {
  constexpr int64_t kHarmless = 16 << 20;
  if (bytes <= kHarmless) return Status::OK();
  const TaskContext* query = CurrentQuery::Get();
  const int64_t set = query != nullptr ? query->options().memory_limit : 0;
  const int64_t limit = set > 0 ? set : SessionOptions::DefaultMemoryLimit();
  if (bytes <= limit) return Status::OK();
  return Error(ErrorCode::kOutOfMemory, "the scan does not fit in the memory limit")
      .Detail("the limit is ", limit, " bytes, and one piece of a file claims ", bytes)
      .Hint("raise memory_limit, unless the file is damaged")
      .ToStatus();
}

// Never destroyed, as results may hold its buffers until the process ends.
arrow::MemoryPool* FilePool() {
  static auto* const pool = new CheckedPool();
  return pool;
}

arrow::MemoryPool* ThrowingFilePool() {
  static auto* const pool = new ThrowingPool();
  return pool;
}

}  // namespace bowstring
