#include "lake/loaders.h"

namespace bowstring {

Result<SnapshotLoader> DeltaLoader(const std::string&, OptionReader*, const FileAccess&,
                                   const BindContext&) {
  return Error(ErrorCode::kNotSupported, "Delta tables cannot be read").ToStatus();
}

}  // namespace bowstring
