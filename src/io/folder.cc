#include "io/folder.h"

#include <memory>
#include <string_view>

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

namespace bowstring {
namespace {

// A folder on the way need not be readable.
#ifdef O_PATH
constexpr int kPassThrough = O_PATH | O_DIRECTORY;
#else
constexpr int kPassThrough = O_SEARCH | O_DIRECTORY;
#endif

// Gives the error number, or 0.
template <typename Visit>
int VisitEntries(int parent, const char* name, Visit visit) {
  const int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(fdopendir(descriptor), closedir);
  if (entries == nullptr) {
    close(descriptor);
    return ENOMEM;
  }
  for (;;) {
    errno = 0;
    const dirent* entry = readdir(entries.get());
    if (entry == nullptr) return errno;
    const std::string_view own = entry->d_name;
    if (own != "." && own != "..") visit(descriptor, entry->d_name);
  }
}

void RemoveAll(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0) return;
  VisitEntries(parent, name, RemoveAll);
  unlinkat(parent, name, AT_REMOVEDIR);
}

}  // namespace

std::chrono::nanoseconds ModifiedAt(const struct stat& file) {
#ifdef __APPLE__
  const timespec& time = file.st_mtimespec;
#else
  const timespec& time = file.st_mtim;
#endif
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Result<Folder> Folder::Open(const std::filesystem::path& path, IfMissing if_missing) {
  FileDescriptor root(open("/", kPassThrough | O_CLOEXEC));
  if (root.closed()) return StatusFromErrno();
  return Folder(std::move(root), "/").Below(path.relative_path(), if_missing);
}

Result<Folder> Folder::OpenThroughLinks(const std::filesystem::path& path) {
  FileDescriptor folder(open(path.c_str(), kPassThrough | O_CLOEXEC));
  if (folder.closed()) return StatusFromErrno();
  return Folder(std::move(folder), path);
}

Result<Folder> Folder::Below(const std::filesystem::path& path, IfMissing if_missing) const {
  ASSIGN_OR_RETURN(FileDescriptor start, OpenFile(".", kPassThrough));
  Folder at(std::move(start), path_ / path);
  for (const std::filesystem::path& name : path) {
    Result<FileDescriptor> next = at.OpenFile(name, kPassThrough);
    if (if_missing == IfMissing::kMake && ErrnoFromStatus(next.status()) == ENOENT) {
      if (mkdirat(at.descriptor(), name.c_str(), 0777) != 0 && errno != EEXIST)
        return StatusFromErrno();
      next = at.OpenFile(name, kPassThrough);
    }
    ASSIGN_OR_RETURN(at.descriptor_, std::move(next));
  }
  return at;
}

Result<FileDescriptor> Folder::OpenFile(const std::string& name, int flags) const {
  FileDescriptor file(openat(descriptor(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (file.closed()) return StatusFromErrno();
  return file;
}

Result<struct stat> Folder::StatusOf(const std::string& name) const {
  struct stat status{};
  if (fstatat(descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
    return StatusFromErrno();
  return status;
}

Result<std::vector<std::string>> Folder::Names() const {
  std::vector<std::string> names;
  const auto add = [&](int, const char* name) { names.emplace_back(name); };
  if (const int number = VisitEntries(descriptor(), ".", add)) return StatusFromErrno(number);
  return names;
}

Status Folder::Move(const std::string& name, const Folder& into,
                    const std::string& new_name) const {
  const int outcome = renameat(descriptor(), name.c_str(), into.descriptor(), new_name.c_str());
  return outcome == 0 ? Status::OK() : StatusFromErrno();
}

void Folder::Remove(const std::string& name) const noexcept {
  RemoveAll(descriptor(), name.c_str());
}

}  // namespace bowstring
