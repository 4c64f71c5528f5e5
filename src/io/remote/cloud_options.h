// Arrow's file systems for gs:// and az://, as the settings and the variables describe them.
#pragma once

#include <memory>

#include <arrow/filesystem/type_fwd.h>

#include "bowstring/options.h"
#include "common/error.h"

namespace bowstring {

// The same one is given again for the same settings, with its connections and its tokens.
Result<std::shared_ptr<arrow::fs::FileSystem>> GcsFileSystemFor(const SessionOptions& options);
Result<std::shared_ptr<arrow::fs::FileSystem>> AzureFileSystemFor(const SessionOptions& options);

}  // namespace bowstring
