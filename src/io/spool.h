// Reading a stream more than once, by copying it to a temporary file.
#pragma once

#include <memory>

#include "io/file_descriptor.h"
#include "io/range_file.h"

namespace bowstring {

// It has no name, and is in the system's temporary folder.
Result<FileDescriptor> MakeTemporaryFile();
Status WriteToDescriptor(const FileDescriptor& file, std::string_view bytes);

// The copy is such a file. The stream is read only as far as
// asked; asking for the size reads it all.
Result<RangeFilePtr> Spool(std::shared_ptr<arrow::io::InputStream> stream);

// The same for a pipe or a terminal, whose reads may be short.
Result<RangeFilePtr> SpoolDescriptor(FileDescriptor descriptor);

}  // namespace bowstring
