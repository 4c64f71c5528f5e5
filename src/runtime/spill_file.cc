#include "runtime/spill_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/identifier.h"

namespace bowstring {
namespace {

std::string SystemFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
}

int OpenNameless(const std::string& folder) {
#ifdef O_TMPFILE
  const int nameless = open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
  if (nameless >= 0) return nameless;
#endif
  std::string path = folder + "/bowstring-XXXXXX";
  const int named = mkostemp(path.data(), O_CLOEXEC);
  if (named >= 0) unlink(path.c_str());
  return named;
}

// Calls pread or pwrite until all is done, and gives the error number or 0.
int Transfer(auto call, int descriptor, size_t offset, auto bytes) {
  while (!bytes.empty()) {
    const ssize_t count = call(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return count < 0 ? errno : EIO;
    bytes = bytes.subspan(count);
    offset += count;
  }
  return 0;
}

}  // namespace

Result<std::unique_ptr<SpillFile>> SpillFile::Create(std::string folder) {
  std::unique_ptr<SpillFile> file(
      new SpillFile(folder.empty() ? SystemFolder() : std::move(folder)));
  file->descriptor_ = OpenNameless(file->folder_);
  if (file->descriptor_ < 0) return file->Failed("create", errno);
  return file;
}

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<size_t> SpillFile::Append(std::span<const char> bytes) {
  constexpr size_t kBetweenChecks = 64 << 20;
  const size_t offset = size_.fetch_add(bytes.size());
  if (offset / kBetweenChecks != (offset + bytes.size()) / kBetweenChecks)
    RETURN_IF_ERROR(CheckDiskRoom());
  if (const int error = Transfer(pwrite, descriptor_, offset, bytes)) return Failed("write", error);
  return offset;
}

Status SpillFile::Read(size_t offset, std::span<char> bytes) const {
  const int error = Transfer(pread, descriptor_, offset, bytes);
  return error != 0 ? Failed("read", error) : Status::OK();
}

// The host needs the disk too, so a query gives up before it is full.
Status SpillFile::CheckDiskRoom() const {
  constexpr uint64_t kLeftFree = 512 << 20;
  struct statvfs disk{};
  if (fstatvfs(descriptor_, &disk) != 0) return Status::OK();
  const uint64_t block = disk.f_frsize;
  const uint64_t left_free = std::min(kLeftFree, block * disk.f_blocks / 20);
  return block * disk.f_bavail < left_free ? Failed("write", ENOSPC) : Status::OK();
}

Status SpillFile::Failed(const char* action, int error) const {
  return Error(ErrorCode::kIoError, "cannot ", action, " a temporary file in ",
               QuoteString(folder_))
      .Detail(std::generic_category().message(error))
      .Hint("set temp_directory to a folder that has room, or raise memory_limit")
      .ToStatus();
}

}  // namespace bowstring
