// Writing under a temporary name, so that the target is either as it was or complete.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <arrow/io/type_fwd.h>

#include "common/error.h"

namespace bowstring {

using FillFile = std::function<Status(arrow::io::OutputStream*)>;
using FillFolder = std::function<Status(const std::filesystem::path&)>;

// Makes a file that nobody else knows of, and has it on the disk before returning.
Status WriteNewFile(const std::filesystem::path& path, const FillFile& fill);

// Whether the path is a device or a pipe, which cannot be replaced and is written to directly.
bool IsWrittenDirectly(const std::string& path);

// A link is followed, and an old file's permissions are kept.
Status ReplaceFile(const std::string& path, const FillFile& fill);

// A folder that has anything in it is replaced only if `overwrite`, and only if it has nothing
// but partitions.
Status ReplaceFolder(const std::string& path, bool overwrite, const FillFolder& fill);

}  // namespace bowstring
