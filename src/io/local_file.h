// Reading a file on a local disk.
#pragma once

#include <string>

#include "io/file_descriptor.h"
#include "io/range_file.h"

namespace bowstring {

// `descriptor` is of a regular file, and `name` is for messages. A read fails once the file's size
// or time of modification has changed, so that a query never sees a mixture of two versions.
Result<RangeFilePtr> OpenLocalFile(FileDescriptor descriptor, std::string name);

}  // namespace bowstring
