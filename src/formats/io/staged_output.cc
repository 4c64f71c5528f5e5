#include "formats/io/staged_output.h"

#include <cstdio>
#include <random>

#include <arrow/io/file.h>
#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "common/identifier.h"
#include "formats/file_format.h"
#include "formats/io/input_file.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;

// A hidden name beside the target. Whatever has that name in the end is removed.
class Stage {
 public:
  explicit Stage(const fs::path& target)
      : path_(target.parent_path() / fmt::format(".bowstring-{:08x}{:08x}.tmp",
                                                 std::random_device()(), std::random_device()())) {}
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

Status SystemFailure(int number = errno) { return arrow::internal::IOErrorFromErrno(number, ""); }

Status Fill(int descriptor, bool syncs, const FillFile& fill) {
  if (descriptor < 0) return SystemFailure();
  ASSIGN_OR_RETURN(const auto file, arrow::io::FileOutputStream::Open(descriptor));
  RETURN_IF_ERROR(fill(file.get()));
  if (syncs && fsync(descriptor) != 0) return SystemFailure();
  return file->Close();
}

// Failures of the query have their codes already, and pass through.
Status WithTarget(const std::string& path, const std::function<Status(const fs::path&)>& write) {
  Status status = Guarded([&] {
    ASSIGN_OR_RETURN(const std::string absolute, AbsolutePath(path));
    try {
      return write(absolute);
    } catch (const fs::filesystem_error& error) {
      return SystemFailure(error.code().value());
    }
  });
  const int number = arrow::internal::ErrnoFromStatus(status);
  if (number == 0) return status;
  return Error(ErrorCode::kIoError, "cannot write ", QuoteString(path))
      .Detail(std::strerror(number))
      .ToStatus();
}

Status CheckReplaceable(const std::string& name, const fs::path& folder, bool overwrite) {
  if (!fs::is_directory(folder)) return SystemFailure(ENOTDIR);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!overwrite) {
      return Error(ErrorCode::kAlreadyExists, "the folder ", QuoteString(name), " is not empty")
          .Hint("set overwrite to replace it")
          .ToStatus();
    }
    const std::string own = entry.path().filename();
    const bool is_in_partition =
        entry.path().parent_path() != folder || own.starts_with("data_00000.");
    const bool is_data = is_in_partition && FormatOfName(own) && !own.ends_with(".txt");
    if (entry.is_directory() ? own.find('=') != std::string::npos
                             : is_data || own == "_SUCCESS" || own.ends_with(".crc"))
      continue;
    return Error(ErrorCode::kAlreadyExists, "the folder ", QuoteString(name), " has ",
                 QuoteString(entry.path().lexically_relative(folder).string()),
                 ", which is no partition's data")
        .Hint("move that away, or write to another folder")
        .ToStatus();
  }
  return Status::OK();
}

Status Exchange(const fs::path& a, const fs::path& b) {
#ifdef __APPLE__
  const int outcome = renamex_np(a.c_str(), b.c_str(), RENAME_SWAP);
#else
  const int outcome = renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE);
#endif
  return outcome == 0 ? Status::OK() : SystemFailure();
}

}  // namespace

Status WriteNewFile(const fs::path& path, const FillFile& fill) {
  return Fill(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), true, fill);
}

bool IsWrittenDirectly(const std::string& path) {
  std::error_code ignored;
  return path == "/dev/stdout" || fs::is_other(path, ignored);
}

Status ReplaceFile(const std::string& path, const FillFile& fill) {
  return WithTarget(path, [&](const fs::path& absolute) {
    // Opening it anew would lose the position in a file that the shell redirected it to.
    if (absolute == "/dev/stdout") {
      if (isatty(STDOUT_FILENO) == 0) return Fill(dup(STDOUT_FILENO), false, fill);
      return Error(ErrorCode::kInvalidArgument, "a file's bytes are not written to a terminal")
          .Hint("redirect the output, or run the query without COPY")
          .ToStatus();
    }
    if (IsWrittenDirectly(absolute))
      return Fill(open(absolute.c_str(), O_WRONLY | O_CLOEXEC), false, fill);
    const fs::file_status old = fs::status(absolute);
    if (fs::is_directory(old)) return SystemFailure(EISDIR);
    if (fs::exists(old) && access(absolute.c_str(), W_OK) != 0) return SystemFailure();
    fs::path target = fs::weakly_canonical(absolute);
    // A link to a file that is not there yet.
    if (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
    const Stage stage(target);
    RETURN_IF_ERROR(WriteNewFile(stage.path(), [&](arrow::io::OutputStream* out) {
      if (fs::exists(old)) fs::permissions(stage.path(), old.permissions());
      return fill(out);
    }));
    fs::rename(stage.path(), target);
    return Status::OK();
  });
}

Status ReplaceFolder(const std::string& path, bool overwrite, const FillFolder& fill) {
  return WithTarget(path, [&](const fs::path& absolute) {
    fs::path target = fs::weakly_canonical(absolute);
    if (!target.has_filename()) target = target.parent_path();
    const bool exists = fs::exists(target);
    if (exists) RETURN_IF_ERROR(CheckReplaceable(path, target, overwrite));
    const Stage stage(target);
    fs::create_directories(stage.path());
    if (exists) fs::permissions(stage.path(), fs::status(target).permissions());
    RETURN_IF_ERROR(fill(stage.path()));
    if (exists && overwrite) return Exchange(stage.path(), target);
    fs::rename(stage.path(), target);
    return Status::OK();
  });
}

}  // namespace bowstring
