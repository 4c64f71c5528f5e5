// Reading a metadata file into memory, where its size once decompressed is not known beforehand.
#pragma once

#include <string>
#include <string_view>

#include "common/error.h"
#include "io/file_access.h"

namespace bowstring::iceberg {

// Its bytes as they are stored. Call it under GuardRead.
Result<std::string> ReadMetadataBytes(const std::string& path, const FileAccess& access);

// These append to `out`, and fail once that would be larger than metadata may be.
Status Gunzip(std::string_view compressed, std::string* out);
Status DecompressAvroBlock(std::string_view codec, std::string_view block, std::string* out);

}  // namespace bowstring::iceberg
