#include "io/input_file.h"

#include <filesystem>

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>
#include <fcntl.h>
#include <parquet/exception.h>
#include <unistd.h>

#include "common/identifier.h"
#include "io/file_format.h"
#include "io/file_limits.h"
#include "io/spool.h"

namespace bowstring {
namespace {

using RandomAccessPtr = std::shared_ptr<arrow::io::RandomAccessFile>;

Result<Compression> CompressionOf(arrow::io::RandomAccessFile* file) {
  ASSIGN_OR_RETURN(const auto start, file->ReadAt(0, 4));
  return CompressionOfMagic(std::string_view(*start));
}

}  // namespace

InputFile::InputFile(std::string name, const arrow::fs::FileInfo& info, FileAccess access)
    : name_(std::move(name)),
      path_(info.path()),
      size_(info.size()),
      modified_(info.mtime().time_since_epoch().count()),
      access_(std::move(access)) {}

InputFile::InputFile(std::string name, RandomAccessPtr pipe, FileAccess access)
    : name_(std::move(name)), size_(64 << 20), access_(std::move(access)), pipe_(std::move(pipe)) {}

Result<std::optional<InputFile>> InputFile::OfPipe(const std::string& path,
                                                   const FileAccess& access) {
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
    static const auto* const input = new auto(SpoolDescriptor(dup(STDIN_FILENO)));
    RETURN_IF_ERROR(*input);
    return InputFile(path, **input, access);
  }
  std::error_code ignored;
  if (!std::filesystem::is_fifo(path, ignored)) return std::nullopt;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return CannotRead(path, StatusFromErrno());
  ASSIGN_OR_RETURN(RandomAccessPtr spool, SpoolDescriptor(descriptor));
  return InputFile(path, std::move(spool), access);
}

std::string InputFile::Version() const { return Concat(path_, '\0', size_, ' ', modified_); }

Result<RandomAccessPtr> InputFile::OpenStored() const {
  if (pipe_ != nullptr) return pipe_;
  return GuardRead(name_, [&]() -> Result<RandomAccessPtr> {
    ASSIGN_OR_RETURN(RandomAccessPtr file, access_.Open(path_));
    return watch_->Watch(std::move(file), name_);
  });
}

Result<std::shared_ptr<arrow::io::InputStream>> InputFile::OpenStream() const {
  return GuardRead(name_, [&]() -> Result<std::shared_ptr<arrow::io::InputStream>> {
    ASSIGN_OR_RETURN(const RandomAccessPtr file, OpenStored());
    ASSIGN_OR_RETURN(const Compression compression, CompressionOf(file.get()));
    ASSIGN_OR_RETURN(auto stored, arrow::io::RandomAccessFile::GetStream(file, 0, INT64_MAX));
    if (compression == Compression::UNCOMPRESSED) return stored;
    ASSIGN_OR_RETURN(const auto codec, arrow::util::Codec::Create(compression));
    return arrow::io::CompressedInputStream::Make(codec.get(), stored, FilePool());
  });
}

Result<RandomAccessPtr> InputFile::OpenSeekable() const {
  return GuardRead(name_, [&]() -> Result<RandomAccessPtr> {
    ASSIGN_OR_RETURN(RandomAccessPtr file, OpenStored());
    ASSIGN_OR_RETURN(const Compression compression, CompressionOf(file.get()));
    if (compression == Compression::UNCOMPRESSED) return file;
    ASSIGN_OR_RETURN(auto stream, OpenStream());
    return Spool(std::move(stream));
  });
}

Result<std::string> InputFile::ReadStart(int64_t size) const {
  return GuardRead(name_, [&]() -> Result<std::string> {
    ASSIGN_OR_RETURN(const auto stream, OpenStream());
    ASSIGN_OR_RETURN(const auto start, stream->Read(size));
    return start->ToString();
  });
}

Status StatusFromReaderException() {
  try {
    throw;
  } catch (const parquet::ParquetStatusException& error) {
    return error.status();
  } catch (...) {
    return StatusFromCurrentException();
  }
}

Status CannotRead(const std::string& path, const Status& cause) {
  using enum ErrorCode;
  const Diagnostic diagnostic = Diagnostic::From(cause);
  const int system_error = ErrnoFromStatus(cause);
  const bool is_ours = cause.detail() != nullptr && system_error == 0;
  if (is_ours && diagnostic.code == kLimitExceeded && diagnostic.detail.empty())
    return Error(kLimitExceeded, "cannot read ", QuoteString(path))
        .Detail(diagnostic.message)
        .ToStatus();
  if (cause.IsOutOfMemory() ||
      (is_ours && diagnostic.code != kInternal && diagnostic.code != kInvalidArgument))
    return cause;
  // Where Parquet's library reads a header, it keeps only the text of an exception.
  if (diagnostic.message.find(std::bad_alloc().what()) != std::string::npos)
    return Error(kOutOfMemory, "the system has no more memory to give").ToStatus();
  if (system_error == ENOENT)
    return Error(kFileNotFound, "there is no file ", QuoteString(path)).ToStatus();
  const ErrorCode code = cause.IsNotImplemented() ? kNotSupported : kInvalidFile;
  return Error(system_error != 0 ? kIoError : code, "cannot read ", QuoteString(path))
      .Detail(system_error != 0 ? std::strerror(system_error) : diagnostic.message)
      .Hint(diagnostic.hint)
      .ToStatus();
}

}  // namespace bowstring
