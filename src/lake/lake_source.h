// From a path to the Delta or Iceberg table there.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tables/file_snapshot.h"
#include "tables/file_source.h"

namespace bowstring {

// There must be one path.
Result<std::shared_ptr<FileSource>> MakeLakeSource(const std::vector<std::string>& paths,
                                                   TableFormat format, const FileOptions& options,
                                                   const FileAccess& access,
                                                   const BindContext& context);

// The same if the option `format` or the folder itself says that it is such a table. Null if not.
Result<std::shared_ptr<FileSource>> FindLakeSource(const std::vector<std::string>& paths,
                                                   const FileOptions& options,
                                                   const DeclaredColumns& declared,
                                                   const FileAccess& access,
                                                   const BindContext& context);

// A worker's part of a version that its client has opened. Fails with not_on_worker if this process
// does not find that version.
Result<TablePtr> OpenLakeSplit(const LakeVersion& version, TableSplit split,
                               const TaskContext& query);

}  // namespace bowstring
