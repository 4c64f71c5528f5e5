#include "formats/io/input_file.h"

#include <filesystem>

#include <arrow/buffer.h>
#include <arrow/filesystem/localfs.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>
#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include "common/identifier.h"
#include "formats/file_format.h"
#include "formats/io/spool.h"

namespace bowstring {
namespace {

using RandomAccessPtr = std::shared_ptr<arrow::io::RandomAccessFile>;

Result<Compression> CompressionOf(arrow::io::RandomAccessFile* file) {
  ASSIGN_OR_RETURN(const auto start, file->ReadAt(0, 4));
  return CompressionOfMagic(std::string_view(*start));
}

}  // namespace

const std::shared_ptr<arrow::fs::FileSystem>& FileSystem() {
  static const std::shared_ptr<arrow::fs::FileSystem> local =
      std::make_shared<arrow::fs::LocalFileSystem>();
  return local;
}

Result<std::string> AbsolutePath(const std::string& path) {
  static const RE2 url("^[A-Za-z][A-Za-z0-9+.-]*://");
  if (RE2::PartialMatch(path, url)) {
    return Error(ErrorCode::kNotSupported, QuoteString(path), " is a URL")
        .Detail("only local files are enabled")
        .ToStatus();
  }
  if (path.empty() || path.find('\0') != std::string::npos)
    return Error(ErrorCode::kInvalidArgument, "a path is empty or holds a NUL").ToStatus();
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  return std::filesystem::absolute(path).string();
}

InputFile::InputFile(std::string name, const arrow::fs::FileInfo& info)
    : name_(std::move(name)),
      path_(info.path()),
      size_(info.size()),
      modified_(info.mtime().time_since_epoch().count()) {}

InputFile::InputFile(std::string name, RandomAccessPtr pipe)
    : name_(std::move(name)), size_(64 << 20), held_(std::move(pipe)) {}

Result<std::optional<InputFile>> InputFile::OfPipe(const std::string& path) {
  if (path == "-" || path == "/dev/stdin") {
    if (isatty(STDIN_FILENO) != 0) {
      return Error(ErrorCode::kInvalidArgument, "standard input is a terminal")
          .Hint("pipe the data in, and give the SQL with -c or -f")
          .ToStatus();
    }
    static const auto* const input = new auto(SpoolDescriptor(dup(STDIN_FILENO)));
    RETURN_IF_ERROR(*input);
    return InputFile(path, **input);
  }
  std::error_code ignored;
  if (!std::filesystem::is_fifo(path, ignored)) return std::nullopt;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return CannotRead(path, arrow::internal::IOErrorFromErrno(errno, "open"));
  ASSIGN_OR_RETURN(RandomAccessPtr spool, SpoolDescriptor(descriptor));
  return InputFile(path, std::move(spool));
}

std::string InputFile::Version() const { return Concat(path_, '\0', size_, ' ', modified_); }

Result<RandomAccessPtr> InputFile::OpenStored() const {
  if (held_ != nullptr) return held_;
  return Blaming(name_, [&] { return FileSystem()->OpenInputFile(path_); });
}

Result<InputFile> InputFile::Held() const {
  InputFile copy = *this;
  ASSIGN_OR_RETURN(copy.held_, OpenStored());
  return copy;
}

Result<std::shared_ptr<arrow::io::InputStream>> InputFile::OpenStream() const {
  return Blaming(name_, [&]() -> Result<std::shared_ptr<arrow::io::InputStream>> {
    ASSIGN_OR_RETURN(const RandomAccessPtr file, OpenStored());
    ASSIGN_OR_RETURN(const Compression compression, CompressionOf(file.get()));
    ASSIGN_OR_RETURN(auto stored, arrow::io::RandomAccessFile::GetStream(file, 0, INT64_MAX));
    if (compression == Compression::UNCOMPRESSED) return stored;
    ASSIGN_OR_RETURN(const auto codec, arrow::util::Codec::Create(compression));
    return arrow::io::CompressedInputStream::Make(codec.get(), stored);
  });
}

Result<RandomAccessPtr> InputFile::OpenSeekable() const {
  return Blaming(name_, [&]() -> Result<RandomAccessPtr> {
    ASSIGN_OR_RETURN(RandomAccessPtr file, OpenStored());
    ASSIGN_OR_RETURN(const Compression compression, CompressionOf(file.get()));
    if (compression == Compression::UNCOMPRESSED) return file;
    ASSIGN_OR_RETURN(auto stream, OpenStream());
    return Spool(std::move(stream));
  });
}

Result<std::string> InputFile::ReadStart(int64_t size) const {
  return Blaming(name_, [&]() -> Result<std::string> {
    ASSIGN_OR_RETURN(const auto stream, OpenStream());
    ASSIGN_OR_RETURN(const auto start, stream->Read(size));
    return start->ToString();
  });
}

Status CannotRead(const std::string& path, const Status& cause) {
  using enum ErrorCode;
  const Diagnostic diagnostic = Diagnostic::From(cause);
  const int system_error = arrow::internal::ErrnoFromStatus(cause);
  const bool is_ours = cause.detail() != nullptr && system_error == 0;
  if (cause.IsOutOfMemory() ||
      (is_ours && diagnostic.code != kInternal && diagnostic.code != kInvalidArgument))
    return cause;
  if (system_error == ENOENT)
    return Error(kFileNotFound, "there is no file ", QuoteString(path)).ToStatus();
  const ErrorCode code = cause.IsNotImplemented() ? kNotSupported : kInvalidFile;
  return Error(system_error != 0 ? kIoError : code, "cannot read ", QuoteString(path))
      .Detail(system_error != 0 ? std::strerror(system_error) : diagnostic.message)
      .Hint(diagnostic.hint)
      .ToStatus();
}

}  // namespace bowstring
