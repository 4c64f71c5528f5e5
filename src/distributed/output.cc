#include "distributed/output.h"

#include <filesystem>
#include <map>

#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/util/iterator.h>
#include <fmt/format.h>

#include "common/identifier.h"
#include "io/staged_output.h"
#include "io/staging.h"
#include "tables/stored_columns.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;

// A receipt is one of these marks, and then where the run has written, within the folder.
constexpr char kHasRows = '+';
constexpr char kIsEmpty = '-';

// What the runs that had rows have written. If none had, one file keeps the columns.
std::vector<fs::path> WrittenBy(const arrow::BufferVector& receipts, const fs::path& attempts) {
  std::vector<fs::path> written;
  for (const auto& receipt : receipts) {
    const std::string_view text(*receipt);
    if (text.starts_with(kHasRows)) written.push_back(attempts / text.substr(1));
  }
  if (written.empty()) written.push_back(attempts / std::string_view(*receipts.at(0)).substr(1));
  return written;
}

// The files of each partition are numbered in the order of their rows.
class Gatherer {
 public:
  Gatherer(const Folder& target, std::string extension)
      : target_(target), extension_(std::move(extension)) {}

  // `name` is a file, or a folder whose folders are partitions.
  Status Take(const Folder& from, const std::string& name, const fs::path& partition = {}) {
    ASSIGN_OR_RETURN(const struct stat status, from.StatusOf(name));
    if (!S_ISDIR(status.st_mode)) {
      ASSIGN_OR_RETURN(const Folder into, target_.Below(partition, Folder::IfMissing::kMake));
      return from.Move(name, into, fmt::format("data_{:05}.{}", counts_[partition]++, extension_));
    }
    ASSIGN_OR_RETURN(const Folder folder, from.Below(name));
    ASSIGN_OR_RETURN(std::vector<std::string> names, folder.Names());
    std::ranges::sort(names);
    for (const std::string& own : names)
      RETURN_IF_ERROR(
          Take(folder, own, own.find('=') != std::string::npos ? partition / own : partition));
    return Status::OK();
  }

 private:
  const Folder& target_;
  std::string extension_;
  std::map<fs::path, int> counts_;
};

}  // namespace

Result<std::shared_ptr<arrow::Buffer>> WriteAttempt(const Fragment::Target& target,
                                                    const FileAccess& access,
                                                    arrow::RecordBatchReader* rows) {
  const fs::path attempt = RandomTag();
  const fs::path own = attempt / target.file_name;
  ASSIGN_OR_RETURN(const FileWriter writer,
                   FileWriter::Make(target.folder / own, std::nullopt, target.options, access));
  std::error_code error;
  if (!fs::create_directory(target.folder / attempt, error)) {
    return Error(ErrorCode::kNotOnWorker, "a worker cannot write in ", QuoteString(target.folder))
        .Detail(error.message())
        .Hint("write to a folder that the client and every worker share under this path")
        .ToStatus();
  }
  bool has_rows = false;
  const auto next = [&] {
    auto batch = rows->Next();
    has_rows |= batch.ok() && *batch != nullptr;
    return batch;
  };
  ASSIGN_OR_RETURN(const auto watched, arrow::RecordBatchReader::MakeFromIterator(
                                           arrow::MakeFunctionIterator(next), rows->schema()));
  ASSIGN_OR_RETURN(const auto stored, AsStored(watched.get(), target.stored));
  RETURN_IF_ERROR(writer.Write(stored.get()));
  return arrow::Buffer::FromString((has_rows ? kHasRows : kIsEmpty) + own.string());
}

bool WritesOneFile(const FileWriter& writer) {
  return !writer.is_partitioned() && FormatOfName(writer.path());
}

Status WriteByPieces(const FileWriter& writer, const std::shared_ptr<arrow::Schema>& schema,
                     const RunWriters& run) {
  if (writer.is_direct()) {
    return Error(ErrorCode::kNotOnWorker, "a worker cannot write to ", QuoteString(writer.path()))
        .Detail("it is a device or a pipe")
        .ToStatus();
  }
  if (WritesOneFile(writer)) {
    return ReplaceFileFrom(
        writer.path(), writer.access(), [&](const Folder& attempts) -> Result<fs::path> {
          ASSIGN_OR_RETURN(const arrow::BufferVector receipts, run(attempts.path(), schema));
          return fs::path(WrittenBy(receipts, attempts.path())[0]);
        });
  }
  ASSIGN_OR_RETURN(const auto stored, writer.PrepareFolder(schema));
  return writer.WriteFolder(stored, [&](const Folder& folder) {
    const std::string hidden = ".attempts";
    ASSIGN_OR_RETURN(const Folder attempts, folder.Below(hidden, Folder::IfMissing::kMake));
    ASSIGN_OR_RETURN(const arrow::BufferVector receipts, run(attempts.path(), stored));
    Gatherer gatherer(folder, writer.extension());
    for (const fs::path& written : WrittenBy(receipts, attempts.path())) {
      ASSIGN_OR_RETURN(const Folder attempt, Folder::Open(written.parent_path()));
      RETURN_IF_ERROR(gatherer.Take(attempt, written.filename()));
    }
    folder.Remove(hidden);
    return Status::OK();
  });
}

}  // namespace bowstring
