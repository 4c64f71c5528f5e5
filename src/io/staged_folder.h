// Writing a local folder under a temporary name, so that it is either as it was or complete.
#pragma once

#include <functional>
#include <string>

#include "io/file_access.h"

namespace bowstring {

using FillFolder = std::function<Status(const Folder&)>;

// A folder that has anything in it is replaced only if `overwrite`, and only if it has nothing
// but the partitions of one table.
Status ReplaceFolder(const std::string& path, const FileAccess& access, bool overwrite,
                     const FillFolder& fill);

}  // namespace bowstring
