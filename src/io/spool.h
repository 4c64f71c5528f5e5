// Reading a stream more than once, by copying it to a temporary file.
#pragma once

#include <memory>

#include "io/file_descriptor.h"
#include "io/range_file.h"

namespace bowstring {

// The copy has no name, and is in the system's temporary folder. The stream is read only as far as
// asked; asking for the size reads it all.
Result<RangeFilePtr> Spool(std::shared_ptr<arrow::io::InputStream> stream);

// The same for a pipe or a terminal, whose reads may be short.
Result<RangeFilePtr> SpoolDescriptor(FileDescriptor descriptor);

}  // namespace bowstring
