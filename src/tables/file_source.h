// Paths and options, as something that can be opened as a table again and again.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "formats/file_set.h"
#include "io/listing.h"
#include "io/table_formats.h"
#include "runtime/fork_safe_mutex.h"
#include "tables/file_table.h"

namespace bowstring {

struct FileSnapshot;

// Thread-safe.
class FileSource {
 public:
  using TypeParser = std::function<Result<LogicalType>(std::string_view)>;

  // Each path is a file, a folder, a glob or a pipe, and must stand for some file now. Without
  // `format` or the option of that name, the files decide. It keeps `access` for good.
  static Result<std::shared_ptr<FileSource>> Make(const std::vector<std::string>& paths,
                                                  std::optional<FileFormat> format,
                                                  const FileOptions& options,
                                                  const FileAccess& access,
                                                  const TypeParser& parse_type,
                                                  DeclaredColumns declared = {});

  // A Delta or Iceberg table. `open` gives the version that the options ask for.
  using LakeOpener = std::function<Result<TablePtr>(const TaskContext&)>;
  static std::shared_ptr<FileSource> OfLake(PathPattern path, TableFormat format,
                                            FileOptions options, LakeOpener open);

  // The files as they are now. Inferred types are wider than before if a scan of the same files has
  // added to their InferenceSample.
  Result<TablePtr> Open(const TaskContext& query);

  // What Open made in another process, given the same files.
  static Result<FileTable::Definition> Reopen(const FileSnapshot& snapshot,
                                              const std::vector<ListedFile>& listed,
                                              std::shared_ptr<InferenceSample> inference_sample,
                                              const TaskContext& query);

  std::string Alias() const { return patterns_[0].Alias(); }

  // The arguments of Make.
  const std::vector<PathPattern>& patterns() const { return patterns_; }
  std::optional<FileFormat> given_format() const { return given_format_; }
  std::optional<TableFormat> table_format() const { return table_format_; }
  const FileOptions& options() const { return options_; }
  const DeclaredColumns& declared() const { return declared_; }

 private:
  struct Listing {
    uint64_t query_id;
    std::vector<ListedFile> files;
  };

  Result<std::vector<ListedFile>> List() const;
  Result<std::vector<ListedFile>> ListFor(const TaskContext& query);
  Result<FileSet> ReadFiles(const ReadRequest& request);
  void TakeTableOptions(OptionReader* reader);
  Result<FileTable::Definition> Assemble(const std::vector<ListedFile>& listed, ReadRequest request,
                                         const std::string& time_zone);
  std::shared_ptr<InferenceSample> InferenceSampleOf(const std::vector<InputFile>& files);

  std::vector<PathPattern> patterns_;
  std::optional<FileFormat> given_format_;
  FileOptions options_;
  std::optional<FileFormat> format_;
  bool is_format_detected_ = false;
  FormatReader read_;
  std::optional<TableFormat> table_format_;
  LakeOpener open_lake_;
  DeclaredColumns declared_;
  bool has_partitions_ = true;
  bool has_file_name_ = false;
  bool may_sample_files_ = true;

  ForkSafeMutex mutex_;
  std::string sampled_version_;
  std::shared_ptr<InferenceSample> inference_sample_;
  // Of remote files, so that the query which has made the source does not list them twice.
  std::optional<Listing> first_listing_;
  // The first file and the last, where they stand for all. See sampled_files.h.
  std::optional<FileSet> sample_;
  std::shared_ptr<InferenceSample> sample_for_;
};

}  // namespace bowstring
