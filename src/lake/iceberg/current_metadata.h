// Finding a table's current metadata file without its catalog.
#pragma once

#include <string>

#include "lake/iceberg/metadata.h"

namespace bowstring::iceberg {

// `location` is a metadata file or a table's folder. Fails with ambiguous_file where the folder
// shows that only the catalog knows which of its metadata files is current.
Result<TableMetadata> ReadCurrentMetadata(const std::string& location, const FileAccess& access);

}  // namespace bowstring::iceberg
