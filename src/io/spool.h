// Reading a stream more than once.
#pragma once

#include <memory>

#include <arrow/io/interfaces.h>

#include "common/error.h"

namespace bowstring {

// What has been read of `stream` is kept in a file without a name, in the system's folder for
// such. The stream is read only as far as asked; asking for the size reads it all.
Result<std::shared_ptr<arrow::io::RandomAccessFile>> Spool(
    std::shared_ptr<arrow::io::InputStream> stream);

// The same for a pipe or a terminal, whose reads may be short. It takes over the descriptor.
Result<std::shared_ptr<arrow::io::RandomAccessFile>> SpoolDescriptor(int descriptor);

}  // namespace bowstring
