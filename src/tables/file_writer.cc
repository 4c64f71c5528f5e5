#include "tables/file_writer.h"

#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>

#include "bowstring/format.h"
#include "common/identifier.h"
#include "io/staged_folder.h"
#include "io/staged_output.h"
#include "tables/partitioned_writer.h"

namespace bowstring {
namespace {

using enum FileFormat;

// Keeps a compressor from closing the stream that it writes to.
class Borrowed : public arrow::io::OutputStream {
 public:
  explicit Borrowed(OutputStream* out) : out_(out) {}

  using OutputStream::Write;
  Status Write(const void* data, int64_t size) override { return out_->Write(data, size); }
  Result<int64_t> Tell() const override { return out_->Tell(); }
  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }

 private:
  OutputStream* out_;
};

Encoder Compressed(Encoder encode, Compression compression) {
  if (compression == Compression::UNCOMPRESSED) return encode;
  return [=](arrow::RecordBatchReader* rows, arrow::io::OutputStream* out) {
    // Arrow's default for gzip is its slowest level.
    const int level = compression == Compression::GZIP ? 6 : 3;
    ASSIGN_OR_RETURN(const auto codec, arrow::util::Codec::Create(compression, level));
    ASSIGN_OR_RETURN(const auto packed, arrow::io::CompressedOutputStream::Make(
                                            codec.get(), std::make_shared<Borrowed>(out)));
    const Status status = encode(rows, packed.get());
    return status & packed->Close();
  };
}

Status CheckWritable(FileFormat format) {
  if (format != kXlsx) return Status::OK();
  return Error(ErrorCode::kNotSupported, "Excel workbooks can be read, but not written")
      .Hint("write a .csv file, which Excel opens")
      .ToStatus();
}

Encoder EncoderOf(FileFormat format, OptionReader* options) {
  if (format == kCsv || format == kTsv) return CsvEncoder(options, format == kTsv ? '\t' : ',');
  if (format == kJson || format == kJsonLines) return JsonEncoder(options);
  return format == kParquet ? ParquetEncoder(options) : IpcEncoder(options, format == kIpcStream);
}

}  // namespace

Result<FileWriter> FileWriter::Make(std::string path, std::optional<FileFormat> format,
                                    const FileOptions& options, FileAccess access) {
  if (path == "-") path = "/dev/stdout";
  RETURN_IF_ERROR(CheckWriteAllowed(path, access));
  const std::optional<FileFormat> named = FormatOfName(path);
  Compression compression = CompressionOfName(path);
  FileOptions completed = options;
  // No reader of Parquet expects the whole file to be compressed.
  if (named == kParquet && compression != Compression::UNCOMPRESSED) {
    completed.emplace("compression", arrow::util::Codec::GetCodecAsString(
                                         std::exchange(compression, Compression::UNCOMPRESSED)));
  }
  OptionReader reader(completed);
  if (!format) format = reader.Format();
  if (!format || (format == kIpcFile && named == kIpcStream)) format = named;
  if (!format && path == "/dev/stdout") format = kCsv;
  FileWriter writer(std::move(access));
  writer.partition_by_ = reader.List("partition_by");
  writer.overwrite_ = reader.Flag("overwrite").value_or(false);
  if (!format && writer.partition_by_.empty()) {
    RETURN_IF_ERROR(reader.status());
    return Error(ErrorCode::kInvalidArgument, "the name ", QuoteString(path), " tells of no format")
        .Hint("set format to csv, tsv, jsonl, parquet or arrow")
        .ToStatus();
  }
  if (!format) format = kParquet;
  RETURN_IF_ERROR(CheckWritable(*format));
  const Encoder encode = EncoderOf(*format, &reader);
  writer.extension_ = ExtensionOf(*format);
  if (IsText(*format)) {
    if (const auto codec = reader.Choice("compression", {"gzip", "zstd", "none"})) {
      compression =
          arrow::util::Codec::GetCompressionType(*codec).ValueOr(Compression::UNCOMPRESSED);
    }
  }
  if (compression != Compression::UNCOMPRESSED)
    writer.extension_ += compression == Compression::GZIP ? ".gz" : ".zst";
  RETURN_IF_ERROR(reader.Finish(Concat("writing ", FamilyName(*format))));
  writer.encode_ = Compressed(encode, compression);
  writer.path_ = std::move(path);
  return writer;
}

bool FileWriter::is_direct() const { return IsWrittenDirectly(path_, access_); }

Status FileWriter::Write(arrow::RecordBatchReader* rows) const {
  if (partition_by_.empty()) return ReplaceFile(path_, access_, std::bind_front(encode_, rows));
  return ReplaceFolder(path_, access_, overwrite_, [&](const Folder& folder) {
    return WritePartitions(rows, partition_by_, encode_, folder, extension_);
  });
}

Status WriteRows(arrow::RecordBatchReader* rows, const FileOptions& options,
                 arrow::io::OutputStream* out) {
  return Guarded([&] {
    OptionReader reader(options);
    const FileFormat format = reader.Format().value_or(kCsv);
    RETURN_IF_ERROR(CheckWritable(format));
    const Encoder encode = EncoderOf(format, &reader);
    RETURN_IF_ERROR(reader.Finish(Concat("writing ", FamilyName(format))));
    return encode(rows, out);
  });
}

}  // namespace bowstring
