#include "faults/injection.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <new>

#include <arrow/memory_pool.h>
#include <sys/types.h>

namespace bowstring::faults {
namespace {

std::atomic<bool> is_armed = false;
std::atomic<Fault> armed_fault;
std::atomic<int64_t> failing_call;
std::atomic<int64_t> call_count;

bool Strikes(Fault fault) {
  if (!is_armed || armed_fault != fault) return false;
  const int64_t call = call_count++;
  return fault == Fault::kPoolForGood ? call >= failing_call : call == failing_call;
}

int FailWith(int number) {
  errno = number;
  return -1;
}

class FailingPool : public arrow::MemoryPool {
 public:
  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    ARROW_RETURN_NOT_OK(Check(size));
    return pool_->Allocate(size, alignment, out);
  }
  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment,
                           uint8_t** data) override {
    ARROW_RETURN_NOT_OK(Check(size));
    return pool_->Reallocate(old_size, size, alignment, data);
  }
  void Free(uint8_t* data, int64_t size, int64_t alignment) override {
    pool_->Free(data, size, alignment);
  }

  int64_t bytes_allocated() const override { return pool_->bytes_allocated(); }
  int64_t total_bytes_allocated() const override { return pool_->total_bytes_allocated(); }
  int64_t num_allocations() const override { return pool_->num_allocations(); }
  std::string backend_name() const override { return pool_->backend_name(); }

 private:
  // No pool fails to give nothing.
  static arrow::Status Check(int64_t size) {
    const bool fails = size > 0 && (Strikes(Fault::kPool) || Strikes(Fault::kPoolForGood));
    return fails ? arrow::Status::OutOfMemory("injected") : arrow::Status::OK();
  }

  arrow::MemoryPool* pool_ = arrow::system_memory_pool();
};

}  // namespace

Injection::Injection(Fault fault, int64_t point) {
  armed_fault = fault;
  failing_call = point;
  call_count = 0;
  is_armed = true;
}

Injection::~Injection() { is_armed = false; }

int64_t Injection::calls() { return call_count; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {

void* __real__Znwm(size_t size);
void* __wrap__Znwm(size_t size) {
  if (Strikes(Fault::kNew)) throw std::bad_alloc();
  return __real__Znwm(size);
}

void* __real__Znam(size_t size);
void* __wrap__Znam(size_t size) {
  if (Strikes(Fault::kNew)) throw std::bad_alloc();
  return __real__Znam(size);
}

ssize_t __real_pread(int file, void* out, size_t size, off_t offset);
ssize_t __wrap_pread(int file, void* out, size_t size, off_t offset) {
  if (Strikes(Fault::kShortTransfer)) size = std::min<size_t>(size, 1);
  return Strikes(Fault::kRead) ? FailWith(EIO) : __real_pread(file, out, size, offset);
}

ssize_t __real_pwrite(int file, const void* bytes, size_t size, off_t offset);
ssize_t __wrap_pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (Strikes(Fault::kShortTransfer)) size = std::min<size_t>(size, 1);
  return Strikes(Fault::kWrite) ? FailWith(ENOSPC) : __real_pwrite(file, bytes, size, offset);
}

// No test cuts the power, so none waits for the disk.
int __wrap_fsync(int) { return Strikes(Fault::kWrite) ? FailWith(ENOSPC) : 0; }

int __real_mkdirat(int folder, const char* name, mode_t mode);
int __wrap_mkdirat(int folder, const char* name, mode_t mode) {
  return Strikes(Fault::kWrite) ? FailWith(ENOSPC) : __real_mkdirat(folder, name, mode);
}

int __real_renameat(int from, const char* old_name, int to, const char* name);
int __wrap_renameat(int from, const char* old_name, int to, const char* name) {
  return Strikes(Fault::kWrite) ? FailWith(ENOSPC) : __real_renameat(from, old_name, to, name);
}

int __real_renameat2(int from, const char* old_name, int to, const char* name, unsigned flags);
int __wrap_renameat2(int from, const char* old_name, int to, const char* name, unsigned flags) {
  return Strikes(Fault::kWrite) ? FailWith(ENOSPC)
                                : __real_renameat2(from, old_name, to, name, flags);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace bowstring::faults

// The program's definition comes before the library's, for Arrow's own calls too.
arrow::MemoryPool* arrow::default_memory_pool() {
  static auto* const pool = new bowstring::faults::FailingPool();
  return pool;
}
