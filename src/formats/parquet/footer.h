// Reading a Parquet file's footer.
#pragma once

#include <memory>

#include <arrow/io/type_fwd.h>
#include <parquet/metadata.h>

namespace bowstring {

// Throws if it is malformed or beyond our limits.
std::shared_ptr<parquet::FileMetaData> ReadFooter(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file);

}  // namespace bowstring
