#include "io/input_file.h"

#include <filesystem>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>
#include <arrow/io/buffered.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>
#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include "bowstring/secrets.h"
#include "common/errno_status.h"
#include "io/background_task.h"
#include "io/file_access.h"
#include "io/file_pool.h"
#include "io/paths.h"
#include "io/read_ahead.h"
#include "io/spool.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring {
namespace {

InputFile PipeInput(const std::string& name, RangeFilePtr spool) {
  constexpr int64_t kGuessedSize = 64 << 20;
  arrow::fs::FileInfo info;
  info.set_size(kGuessedSize);
  return {name, info, [spool = std::move(spool)] { return spool; }};
}

}  // namespace

struct InputFile::State {
  std::string name;
  arrow::fs::FileInfo info;
  Opener open;
  // The ETag or the like of a remote file, if it was known from the start.
  std::string tag;

  // What the first opening has found.
  ForkSafeMutex mutex;
  std::optional<std::string> version;
  std::optional<Compression> compression;
  // It checks its own version, and holds no connection.
  RangeFilePtr remote;
};

InputFile::InputFile(std::string name, const arrow::fs::FileInfo& info, Opener open)
    : state_(std::make_shared<State>(std::move(name), info, std::move(open))) {}

InputFile::InputFile(const std::string& name, const arrow::fs::FileInfo& info,
                     const FileAccess& access)
    : InputFile(IsUrl(info.path())
                    ? InputFile(ObjectInfo{info, access.ListedVersion(info.path())}, access)
                    : InputFile(name, info, [access, path = info.path(), name] {
                        return access.Open(path, name);
                      })) {}

InputFile::InputFile(const ObjectInfo& known, const FileAccess& access)
    : InputFile(MaskSecrets(known.file.path()), known.file,
                [store = access.StoreOf(known.file.path()), known]() -> Result<RangeFilePtr> {
                  RETURN_IF_ERROR(store);
                  return (*store)->Open(known);
                }) {
  state_->tag = known.version;
}

Result<InputFile> InputFile::OfUrl(const std::string& url, const FileAccess& access) {
  InputFile file = OfKnownSize(url, -1, access);
  ASSIGN_OR_RETURN(const RangeFilePtr opened, file.OpenStored());
  ASSIGN_OR_RETURN(const int64_t size, opened->GetSize());
  file.state_->info.set_size(size);
  file.state_->tag = opened->version();
  return file;
}

std::optional<InputFile> InputFile::OfVersion(const std::string& version,
                                              const FileAccess& access) {
  static const RE2 parts(R"(([^\x00]+)\x00(\d+) tag (.+))", RE2::Latin1);
  std::string url, tag;
  int64_t size = 0;
  if (!RE2::FullMatch(version, parts, &url, &size, &tag)) return std::nullopt;
  arrow::fs::FileInfo info(url, arrow::fs::FileType::File);
  info.set_size(size);
  return InputFile(ObjectInfo{info, tag}, access);
}

InputFile InputFile::OfKnownSize(const std::string& path, int64_t size, const FileAccess& access) {
  arrow::fs::FileInfo info(path, arrow::fs::FileType::File);
  info.set_size(size);
  return {path, info, access};
}

Result<std::optional<InputFile>> InputFile::OfPipe(const std::string& path,
                                                   const FileAccess& access) {
  if (IsUrl(path)) return std::nullopt;
  if (access.is_confined()) {
    if (path == "-") return access.Denied(path);
    return std::nullopt;
  }
  if (path == "-" || path == "/dev/stdin") {
    if (isatty(STDIN_FILENO) != 0) {
      return Error(ErrorCode::kInvalidArgument, "standard input is a terminal")
          .Hint("pipe the data in, and give the SQL with -c or -f")
          .ToStatus();
    }
    static const auto* const input = new auto(SpoolDescriptor(FileDescriptor(dup(STDIN_FILENO))));
    RETURN_IF_ERROR(*input);
    return PipeInput(path, **input);
  }
  std::error_code ignored;
  if (!std::filesystem::is_fifo(path, ignored)) return std::nullopt;
  FileDescriptor pipe(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (pipe.closed()) return CannotRead(path, StatusFromErrno());
  ASSIGN_OR_RETURN(RangeFilePtr spool, SpoolDescriptor(std::move(pipe)));
  return PipeInput(path, std::move(spool));
}

const std::string& InputFile::name() const { return state_->name; }
const std::string& InputFile::path() const { return state_->info.path(); }
bool InputFile::is_remote() const { return IsUrl(path()); }
int64_t InputFile::size() const { return state_->info.size(); }

double InputFile::EstimateDecompressedSize() const {
  constexpr double kUsualCompression = 4;
  const bool is_compressed = CompressionOfName(name()) != Compression::UNCOMPRESSED;
  return static_cast<double>(size()) * (is_compressed ? kUsualCompression : 1);
}

std::string InputFile::Version() const {
  if (!state_->tag.empty()) return Concat(path(), '\0', size(), " tag ", state_->tag);
  return Concat(path(), '\0', size(), ' ', state_->info.mtime().time_since_epoch().count());
}

Result<RangeFilePtr> InputFile::OpenStored() const {
  if (is_remote()) {
    const std::scoped_lock lock(state_->mutex);
    if (state_->remote == nullptr) {
      ASSIGN_OR_RETURN(state_->remote, state_->open());
    }
    return state_->remote;
  }
  ASSIGN_OR_RETURN(RangeFilePtr file, state_->open());
  const std::string version = file->version();
  const std::scoped_lock lock(state_->mutex);
  if (!state_->version) state_->version = version;
  if (state_->version != version) return FileChanged(name());
  return file;
}

Result<Compression> InputFile::CompressionOf(RangeFile* stored) const {
  if (const std::scoped_lock lock(state_->mutex); state_->compression) return *state_->compression;
  ASSIGN_OR_RETURN(const auto start, stored->ReadAt(0, 4));
  const std::scoped_lock lock(state_->mutex);
  return state_->compression.emplace(CompressionOfMagic(std::string_view(*start)));
}

Result<std::shared_ptr<arrow::io::InputStream>> InputFile::OpenStream(
    const TaskContext* scanning) const {
  return GuardRead(name(), [&]() -> Result<std::shared_ptr<arrow::io::InputStream>> {
    ASSIGN_OR_RETURN(RangeFilePtr file, OpenStored());
    ASSIGN_OR_RETURN(const Compression compression, CompressionOf(file.get()));
    if (scanning != nullptr) {
      ASSIGN_OR_RETURN(file, WithSequentialReadAhead(std::move(file), *scanning));
    }
    ASSIGN_OR_RETURN(auto stored, arrow::io::RandomAccessFile::GetStream(file, 0, INT64_MAX));
    if (is_remote() && scanning == nullptr) {
      constexpr int64_t kWorthARequest = 1 << 20;
      ASSIGN_OR_RETURN(stored,
                       arrow::io::BufferedInputStream::Create(kWorthARequest, FilePool(), stored));
    }
    if (compression == Compression::UNCOMPRESSED) return stored;
    ASSIGN_OR_RETURN(const auto codec, arrow::util::Codec::Create(compression));
    return arrow::io::CompressedInputStream::Make(codec.get(), stored, FilePool());
  });
}

Result<RangeFilePtr> InputFile::OpenSeekable() const {
  return GuardRead(name(), [&]() -> Result<RangeFilePtr> {
    ASSIGN_OR_RETURN(RangeFilePtr file, OpenStored());
    // A look at the first bytes would be one more request.
    if (is_remote() && CompressionOfName(name()) == Compression::UNCOMPRESSED) return file;
    ASSIGN_OR_RETURN(const Compression compression, CompressionOf(file.get()));
    if (compression == Compression::UNCOMPRESSED) return file;
    ASSIGN_OR_RETURN(auto stream, OpenStream());
    return Spool(std::move(stream));
  });
}

Result<std::string> InputFile::ReadStart(int64_t size) const {
  return GuardRead(name(), [&]() -> Result<std::string> {
    ASSIGN_OR_RETURN(const auto stream, OpenStream());
    ASSIGN_OR_RETURN(const auto start, stream->Read(size));
    return start->ToString();
  });
}

void FetchStarts(const std::vector<InputFile>& files) {
  if (files.size() < 2 || !files[0].is_remote()) return;
  std::ignore =
      InBackground(files.size(), [&](size_t i) { return files[i].ReadStart(0).status(); });
}

Result<std::optional<std::string>> ReadWholeFile(const std::string& path,
                                                 const FileAccess& access) {
  Result<std::string> bytes = GuardRead(path, [&]() -> Result<std::string> {
    ASSIGN_OR_RETURN(const RangeFilePtr file, access.Open(path, path));
    ASSIGN_OR_RETURN(const int64_t size, file->GetSize());
    std::string whole(size, '\0');
    RETURN_IF_ERROR(file->ReadAt(0, size, false, whole.data()));
    return whole;
  });
  if (bytes.ok()) return std::optional(bytes.MoveValueUnsafe());
  if (Diagnostic::From(bytes.status()).code == ErrorCode::kFileNotFound) return std::nullopt;
  return bytes.status();
}

}  // namespace bowstring
