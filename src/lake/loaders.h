// The readers of each table format.
#pragma once

#include "formats/option_reader.h"
#include "functions/function.h"
#include "lake/snapshot.h"

namespace bowstring {

// Each takes the options that it knows, and reads nothing yet. The location is absolute.
Result<SnapshotLoader> DeltaLoader(const std::string& location, OptionReader* options,
                                   const FileAccess& access,
                                   const BindContext& context);  // delta/loader.cc
Result<SnapshotLoader> IcebergLoader(const std::string& location, OptionReader* options,
                                     const FileAccess& access,
                                     const BindContext& context);  // iceberg/loader.cc

}  // namespace bowstring
