#include "lake/loaders.h"

namespace bowstring {

Result<SnapshotLoader> IcebergLoader(const std::string&, OptionReader*, const FileAccess&,
                                     const BindContext&) {
  return Error(ErrorCode::kNotSupported, "Iceberg tables cannot be read").ToStatus();
}

}  // namespace bowstring
