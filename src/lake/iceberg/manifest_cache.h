// The manifests that the process has read lately. A commit adds few to a table's many.
#pragma once

#include <string>

#include "lake/iceberg/manifest.h"

namespace bowstring::iceberg {

// ReadManifest, or what that gave before. `list_path` is the manifest list that the caller has just
// read with the same access.
Result<ManifestPtr> ReadManifestOnce(const ManifestInfo& info, const std::string& table_uuid,
                                     const std::string& list_path, const FileAccess& access);

}  // namespace bowstring::iceberg
