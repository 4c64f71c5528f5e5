// The new files are complete before the folder is touched, so a query that fails or reads the same
// folder meets none of them. On the local disk, writers then take turns under a lock on the folder,
// and each step is a rename that can be taken back. An object store has neither.
#include "io/folder_change.h"

#include <set>
#include <thread>

#include <arrow/io/file.h>
#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/background_task.h"
#include "io/paths.h"
#include "io/staged_output.h"
#include "io/staging.h"
#include "runtime/cancellation.h"
#include "runtime/task_context.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;

// The system releases it when its process ends, however that happens.
class FolderLock {
 public:
  FolderLock() = default;
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  // Closing would not do, as the child of a fork may have a copy of the descriptor.
  ~FolderLock() {
    if (!folder_.closed()) flock(folder_.fd(), LOCK_UN);
  }

  // Some network file systems cannot lock a folder. Writers there overlap, as in an object store.
  Status Acquire(const Folder& folder) {
    ASSIGN_OR_RETURN(folder_, folder.OpenFile(".", O_RDONLY));
    while (flock(folder_.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      CheckCancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return Status::OK();
  }

 private:
  FileDescriptor folder_{-1};
};

Status AddStagedFiles(const Folder& folder, const fs::path& below, std::vector<fs::path>* files) {
  ASSIGN_OR_RETURN(std::vector<std::string> names, folder.Names());
  std::ranges::sort(names);
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const struct stat status, folder.StatusOf(name));
    if (S_ISDIR(status.st_mode)) {
      ASSIGN_OR_RETURN(const Folder inner, folder.Below(name));
      RETURN_IF_ERROR(AddStagedFiles(inner, below / name, files));
    } else {
      files->push_back(below / name);
    }
  }
  return Status::OK();
}

Result<FolderChange> PlanFor(const Folder& staged, const PlanChange& plan) {
  std::vector<fs::path> files;
  RETURN_IF_ERROR(AddStagedFiles(staged, {}, &files));
  return plan(files);
}

// Such as k=1/data_20240131T093000123456_5f0c9a1be2d4a7c3_00000.parquet. The time makes files sort
// as they were added, and the random part keeps writers apart.
std::vector<fs::path> AddedPaths(const FolderChange& change) {
  using std::chrono::microseconds;
  std::string time = fmt::format(
      "{:%Y%m%dT%H%M%S}", std::chrono::floor<microseconds>(std::chrono::system_clock::now()));
  std::erase(time, '.');
  const std::string start = Concat("data_", time, "_", RandomTag(), "_");
  int number = 0;
  return Map(change.added, [&](const FolderChange::Addition& file) {
    const std::string own = file.staged.filename();
    return file.partition / fmt::format("{}{:05}{}", start, number++, own.substr(own.find('.')));
  });
}

// Renames between the stage and the target, which are taken back unless they are committed.
class LocalChange {
 public:
  LocalChange(StagingName* stage, const Folder& staged, const Folder& target)
      : stage_(stage), staged_(staged), target_(target) {}
  LocalChange(const LocalChange&) = delete;
  LocalChange& operator=(const LocalChange&) = delete;
  ~LocalChange() {
    if (!is_committed_ && !Guarded([&] { return Undo(); }).ok()) stage_->Keep();
    std::ignore = Guarded([&] { return RemoveEmptyFolders(); });
  }

  Status Apply(const FolderChange& change) {
    const std::vector<fs::path> paths = AddedPaths(change);
    done_.reserve(paths.size() + change.removed.size());
    for (size_t i = 0; i < paths.size(); ++i)
      RETURN_IF_ERROR(Do({&staged_, change.added[i].staged, &target_, paths[i]}));
    // After a power cut, no old file may be gone unless the new ones are there.
    RETURN_IF_ERROR(Sync());
    for (const auto& old : change.removed)
      RETURN_IF_ERROR(Do({&target_, old, &staged_, "replaced" / old}));
    if (!change.removed.empty()) RETURN_IF_ERROR(Sync());
    is_committed_ = true;
    return Status::OK();
  }

 private:
  struct Rename {
    const Folder* from;
    fs::path old_path;
    const Folder* into;
    fs::path new_path;

    Status Run() const {
      ASSIGN_OR_RETURN(const Folder home, from->Below(old_path.parent_path()));
      ASSIGN_OR_RETURN(const Folder next,
                       into->Below(new_path.parent_path(), Folder::IfMissing::kMake));
      return home.Move(old_path.filename(), next, new_path.filename());
    }
  };

  Status Do(Rename rename) {
    CheckCancelled();
    const fs::path& own = rename.from == &target_ ? rename.old_path : rename.new_path;
    for (fs::path at = own.parent_path(); touched_.insert(at).second;) at = at.parent_path();
    RETURN_IF_ERROR(rename.Run());
    done_.push_back(std::move(rename));
    return Status::OK();
  }

  // If an old file cannot be put back, the stage keeps it.
  Status Undo() {
    for (; !done_.empty(); done_.pop_back()) {
      const Rename& last = done_.back();
      RETURN_IF_ERROR((Rename{last.into, last.new_path, last.from, last.old_path}.Run()));
    }
    return Status::OK();
  }

  Status Sync() const {
    for (const fs::path& path : touched_) {
      ASSIGN_OR_RETURN(const Folder folder, target_.Below(path));
      RETURN_IF_ERROR(SyncNames(folder));
    }
    return Status::OK();
  }

  Status RemoveEmptyFolders() const {
    for (const fs::path& path : touched_) {
      const Result<Folder> parent = target_.Below(path.parent_path());
      if (parent.ok()) unlinkat(parent->descriptor(), path.filename().c_str(), AT_REMOVEDIR);
    }
    return Status::OK();
  }

  StagingName* stage_;
  const Folder& staged_;
  const Folder& target_;
  std::vector<Rename> done_;
  // The folders of the target whose entries change, each before the one above it.
  std::set<fs::path, std::greater<>> touched_;
  bool is_committed_ = false;
};

Status ChangeLocalFolder(const std::string& path, const FileAccess& access, const FillFolder& fill,
                         const PlanChange& plan) {
  ASSIGN_OR_RETURN(const fs::path real, ResolveTarget(path, access));
  const NewFolders parents(real.parent_path());
  ASSIGN_OR_RETURN(const Folder parent, MakeLastingFolder(real.parent_path()));
  StagingName stage(parent);
  ASSIGN_OR_RETURN(const Folder staged, parent.Below(stage.name(), Folder::IfMissing::kMake));
  RETURN_IF_ERROR(fill(staged));
  const NewFolders made(real);
  ASSIGN_OR_RETURN(const Folder target, MakeLastingFolder(real));
  FolderLock lock;
  RETURN_IF_ERROR(lock.Acquire(target));
  ASSIGN_OR_RETURN(const FolderChange change, PlanFor(staged, plan));
  return LocalChange(&stage, staged, target).Apply(change);
}

Status UploadStaged(const Folder& staged, const fs::path& file, const std::string& url,
                    const FileAccess& access) {
  return CreateUniqueFile(url, access, [&](arrow::io::OutputStream* out) {
    ASSIGN_OR_RETURN(const auto input, arrow::io::ReadableFile::Open(staged.path() / file));
    for (;;) {
      RETURN_IF_ERROR(CheckStillWanted());
      ASSIGN_OR_RETURN(const auto block, input->Read(1 << 20));
      if (block->size() == 0) return Status::OK();
      RETURN_IF_ERROR(out->Write(block));
    }
  });
}

// Stopping half-way would leave rows that should be gone, so this cannot be cancelled.
Status RemoveObjects(const std::string& url, const std::vector<fs::path>& files,
                     const FileAccess& access) {
  const CurrentQuery none(nullptr);
  return Guarded([&] {
    return InBackground(files.size(), [&](size_t i) {
      return RemoveFile(JoinPath(url, files[i].native()), access);
    });
  });
}

Status LeftBehind(const std::string& url, const Status& cause, std::string_view what,
                  std::string_view hint) {
  return Error(ErrorCode::kIoError, QuoteString(url), " ", what)
      .Detail(Diagnostic::From(cause).message, ": ", Diagnostic::From(cause).detail)
      .Hint(hint)
      .ToStatus();
}

Status UploadAll(const Folder& staged, const FolderChange& change, const std::string& url,
                 const FileAccess& access) {
  // Each upload buffers at least one part of its file.
  const TaskContext* const query = CurrentQuery::Get();
  const int64_t room = query != nullptr ? query->budget()->available() : INT64_MAX;
  const size_t at_once = std::clamp<int64_t>(room / (32 << 20), 1, 8);
  const std::vector<fs::path> paths = AddedPaths(change);
  Status status;
  size_t started = 0;
  while (status.ok() && started < paths.size()) {
    const size_t first = started;
    started = std::min(first + at_once, paths.size());
    status = Guarded([&] {
      return InBackground(started - first, [&](size_t i) {
        return UploadStaged(staged, change.added[first + i].staged,
                            JoinPath(url, paths[first + i].native()), access);
      });
    });
  }
  if (status.ok()) return status;
  // A file whose upload has failed may have arrived all the same.
  const auto end = paths.begin() + static_cast<ptrdiff_t>(started);
  if (RemoveObjects(url, {paths.begin(), end}, access).ok()) return status;
  const std::string name = paths[0].filename();
  return LeftBehind(url, status, "may have some of the new rows, after a write that failed",
                    "remove any files whose names start with " + name.substr(0, name.rfind('_')));
}

Status ChangeStoreFolder(const std::string& url, const FileAccess& access, const FillFolder& fill,
                         const PlanChange& plan) {
  const TaskContext* const query = CurrentQuery::Get();
  fs::path scratch = query != nullptr ? query->options().temp_directory : "";
  std::error_code error;
  if (scratch.empty()) scratch = fs::temp_directory_path(error);
  if (!error) scratch = fs::canonical(scratch, error);
  if (error) {
    return Error(ErrorCode::kIoError, "cannot stage the files for ", QuoteString(url))
        .Detail(error.message())
        .Hint("set temp_directory to a folder that has room")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(const Folder parent, Folder::Open(scratch));
  const StagingName stage(parent);
  // Other users share the temporary folder.
  if (mkdirat(parent.descriptor(), stage.name().c_str(), 0700) != 0) return StatusFromErrno();
  ASSIGN_OR_RETURN(const Folder staged, parent.Below(stage.name()));
  RETURN_IF_ERROR(fill(staged));
  ASSIGN_OR_RETURN(const FolderChange change, PlanFor(staged, plan));
  RETURN_IF_ERROR(UploadAll(staged, change, url, access));
  const Status removed = RemoveObjects(url, change.removed, access);
  if (removed.ok()) return Status::OK();
  return LeftBehind(url, removed, "has all the new rows, but also some that they replace",
                    "run the statement again, unless its query reads that folder");
}

}  // namespace

Status ChangeFolder(const std::string& path, const FileAccess& access, const FillFolder& fill,
                    const PlanChange& plan) {
  return Writing(path, [&] {
    return (IsUrl(path) ? ChangeStoreFolder : ChangeLocalFolder)(path, access, fill, plan);
  });
}

Status WhileUnchanged(const std::string& path, const FileAccess& access,
                      const std::function<Status()>& look) {
  return Writing(path, [&] {
    if (IsUrl(path)) return look();
    ASSIGN_OR_RETURN(const fs::path real, ResolveTarget(path, access));
    const Result<Folder> folder = Folder::Open(real);
    // There is nothing to look at, and nothing to lock if another writer makes it meanwhile.
    if (ErrnoFromStatus(folder.status()) == ENOENT) return Status::OK();
    RETURN_IF_ERROR(folder);
    FolderLock lock;
    RETURN_IF_ERROR(lock.Acquire(*folder));
    return look();
  });
}

}  // namespace bowstring
