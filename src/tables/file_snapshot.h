// Files as they were when they were opened, so that another process can open the same table.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/file_set.h"
#include "formats/text/inference_sample.h"
#include "io/file_format.h"
#include "io/listing.h"
#include "tables/table_split.h"

namespace bowstring {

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
};

// Fails with not_on_worker if this process does not see each of the files as it was.
Result<std::vector<ListedFile>> FindAgain(const FileSnapshot& snapshot, const TaskContext& query);

// A split of the table, by the sizes of its files. `inference_sample` starts empty. It gets the
// snapshot's chunks, and then any that the scans add.
Result<TablePtr> OpenSplit(const FileSnapshot& snapshot, TableSplit split,
                           const std::shared_ptr<InferenceSample>& inference_sample,
                           const TaskContext& query);

}  // namespace bowstring
