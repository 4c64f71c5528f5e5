// Files as they were when they were opened, so that another process can open the same table.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/file_set.h"
#include "formats/text/inference_sample.h"
#include "io/file_format.h"
#include "io/listing.h"
#include "io/table_formats.h"
#include "tables/file_table.h"
#include "tables/table_split.h"

namespace bowstring {

// One version of a Delta or Iceberg table.
struct LakeVersion {
  TableFormat format = TableFormat::kDelta;
  // Absolute. Read with `options`, it gives this version whatever has been committed since.
  std::string location;
  FileOptions options;
  // Tells this version from that of another table which has taken the location.
  std::string identity;
};

struct FileSnapshot {
  struct File {
    std::string name;
    std::string path;
    std::string version;
    std::vector<std::string> folders;
  };

  std::vector<File> files;
  FileFormat format = FileFormat::kParquet;
  FileOptions options;
  // With the partition keys, whose types may have come from files that a worker does not open.
  DeclaredColumns declared;
  // What the InferenceSample held when the types were inferred.
  std::vector<Chunk> extra_sample;
  std::string time_zone;
  // The table's first columns: those that are read from the files.
  arrow::FieldVector stored;
};

// What Table::files() gives.
struct OpenedFiles {
  FileSnapshot snapshot;
  // The table's scans add to it.
  std::shared_ptr<InferenceSample> inference_sample;
  // A lake table has this in place of the two.
  std::optional<LakeVersion> lake{};
};

// The files lie end to end, and each gives the part of itself that is within the split.
FileTable::Definition KeepSplit(FileTable::Definition definition, TableSplit split);

// Fails with not_on_worker if this process does not see each of the files as it was.
Result<std::vector<ListedFile>> FindAgain(const FileSnapshot& snapshot, const TaskContext& query);

// A split of the table, by the sizes of its files. `inference_sample` starts empty. It gets the
// snapshot's chunks, and then any that the scans add.
Result<TablePtr> OpenSplit(const FileSnapshot& snapshot, TableSplit split,
                           const std::shared_ptr<InferenceSample>& inference_sample,
                           const TaskContext& query);

}  // namespace bowstring
