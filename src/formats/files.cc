#include "formats/files.h"

#include <filesystem>

#include <arrow/io/file.h>
#include <arrow/util/io_util.h>

#include "common/identifier.h"

namespace bowstring {

Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenForReading(const std::string& path) {
  const auto file = arrow::io::ReadableFile::Open(path);
  if (file.ok()) return *file;
  if (Diagnostic::From(file.status()).code == ErrorCode::kFileNotFound) {
    return Error(ErrorCode::kFileNotFound, "there is no file ", QuoteString(path)).ToStatus();
  }
  return Error(ErrorCode::kIoError, "cannot open ", QuoteString(path))
      .Detail(file.status().message())
      .ToStatus();
}

Status CannotRead(const std::string& path, const Status& cause) {
  const Diagnostic diagnostic = Diagnostic::From(cause);
  if (cause.IsOutOfMemory() || diagnostic.code == ErrorCode::kInvalidFile) return cause;
  ErrorCode code = cause.IsNotImplemented() ? ErrorCode::kNotSupported : ErrorCode::kInvalidFile;
  if (arrow::internal::ErrnoFromStatus(cause) != 0) code = ErrorCode::kIoError;
  return Error(code, "cannot read ", QuoteString(path))
      .Detail(diagnostic.message)
      .Hint(diagnostic.hint)
      .ToStatus();
}

Result<ProviderPtr> OpenFile(const std::string& path) {
  const std::string extension = FoldCase(std::filesystem::path(path).extension().string());
  if (extension == ".parquet" || extension == ".pq") return OpenParquet(path);
  if (extension == ".csv" || extension == ".txt") return OpenCsv(path);
  if (extension == ".tsv") return OpenCsv(path, {.delimiter = '\t'});
  RETURN_IF_ERROR(OpenForReading(path));
  return Error(ErrorCode::kNotSupported, "the name of ", QuoteString(path),
               " tells of no format that can be read")
      .Hint("use read_parquet or read_csv")
      .ToStatus();
}

}  // namespace bowstring
