#include "tables/file_writer.h"

#include <arrow/io/compressed.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>

#include "bowstring/format.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "io/paths.h"
#include "io/staged_output.h"
#include "tables/partition_folder.h"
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
  RETURN_IF_ERROR(writer.TakeMode(&reader));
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
  writer.format_ = *format;
  writer.options_ = options;
  return writer;
}

Status FileWriter::TakeMode(OptionReader* options) {
  using enum Mode;
  for (const auto& [name, mode] : {std::pair("overwrite", kOverwrite), std::pair("append", kAppend),
                                   std::pair("overwrite_partitions", kOverwritePartitions)}) {
    if (options->Flag(name) != true) continue;
    if (std::exchange(mode_, mode) != kCreate) {
      return Error(ErrorCode::kInvalidArgument,
                   "only one of overwrite, append and overwrite_partitions can be set")
          .ToStatus();
    }
    if (keeps_files() && !is_partitioned()) {
      return Error(ErrorCode::kInvalidArgument, "the option ", name, " needs partition_by")
          .Detail("it adds files to a folder of partitions, and a single file is always replaced")
          .ToStatus();
    }
  }
  return Status::OK();
}

bool FileWriter::is_direct() const { return IsWrittenDirectly(path_, access_); }

Status FileWriter::Write(arrow::RecordBatchReader* rows) const {
  if (partition_by_.empty()) return ReplaceFile(path_, access_, std::bind_front(encode_, rows));
  ASSIGN_OR_RETURN(const auto schema, PrepareFolder(rows->schema()));
  ASSIGN_OR_RETURN(const auto stored, AsStored(rows, schema));
  return WriteFolder(schema, [&](const Folder& folder) {
    return WritePartitions(stored.get(), partition_by_, encode_, folder, extension_);
  });
}

Result<std::shared_ptr<arrow::Schema>> FileWriter::PrepareFolder(
    std::shared_ptr<arrow::Schema> rows) const {
  if (mode_ != Mode::kCreate) RETURN_IF_ERROR(CheckNotInLakeTable(path_, access_));
  if (keeps_files()) {
    RETURN_IF_ERROR(WhileUnchanged(path_, access_, [&] {
      ASSIGN_OR_RETURN(const PartitionFolderState folder, ReadFolder(*rows));
      return folder.StoredSchema(rows).Value(&rows);
    }));
  } else if (IsUrl(path_)) {
    RETURN_IF_ERROR(PlanReplacement({}));
  }
  return rows;
}

Status FileWriter::WriteFolder(const std::shared_ptr<arrow::Schema>& stored,
                               const FillFolder& fill) const {
  if (!keeps_files() && !IsUrl(path_))
    return ReplaceFolder(path_, access_, mode_ == Mode::kOverwrite, fill);
  return ChangeFolder(path_, access_, fill, [&](const auto& staged) {
    return keeps_files() ? PlanAddition(staged, stored) : PlanReplacement(staged);
  });
}

Result<PartitionFolderState> FileWriter::ReadFolder(const arrow::Schema& rows) const {
  ASSIGN_OR_RETURN(std::vector<std::string> keys, KeyColumnNames(rows, partition_by_));
  return PartitionFolderState::Read({path_, std::move(keys), format_, options_, access_});
}

// Another writer may have filled the folder since it was prepared.
Result<FolderChange> FileWriter::PlanAddition(const std::vector<std::filesystem::path>& staged,
                                              const std::shared_ptr<arrow::Schema>& stored) const {
  ASSIGN_OR_RETURN(const PartitionFolderState folder, ReadFolder(*stored));
  ASSIGN_OR_RETURN(const auto wanted, folder.StoredSchema(stored));
  const auto fits = [&](const auto& field) {
    const auto own = stored->GetFieldByName(field->name());
    return own != nullptr && own->type()->Equals(field->type());
  };
  if (std::ranges::all_of(wanted->fields(), fits))
    return folder.Plan(staged, *stored, mode_ == Mode::kOverwritePartitions);
  return Error(ErrorCode::kWriteConflict, "another writer has changed the columns of ",
               QuoteString(path_))
      .Hint("run the statement again")
      .ToStatus();
}

// An object store cannot exchange two folders.
Result<FolderChange> FileWriter::PlanReplacement(
    const std::vector<std::filesystem::path>& staged) const {
  ASSIGN_OR_RETURN(const std::vector<FolderFile> old, ListFolderFiles(path_, access_));
  RETURN_IF_ERROR(ReplaceCheck(path_, mode_ == Mode::kOverwrite).Run(old));
  const auto in_place = [](const auto& file) {
    return FolderChange::Addition{file, file.parent_path()};
  };
  return FolderChange{Map(staged, in_place), Map(old, std::mem_fn(&FolderFile::path))};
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
