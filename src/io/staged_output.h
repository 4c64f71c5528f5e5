// Writing under a temporary name, so that the target is either as it was or complete.
#pragma once

#include <functional>
#include <string>

#include <arrow/io/type_fwd.h>

#include "io/file_access.h"

namespace bowstring {

using FillFile = std::function<Status(arrow::io::OutputStream*)>;

// Makes a file that nobody else knows of, and has it on the disk before returning.
Status WriteNewFile(const Folder& folder, const std::string& name, const FillFile& fill);

// Makes a file that appears whole or not at all, and the folders on the way to it. It survives a
// power cut once this returns. False if the path is taken: of writers that race for it, exactly one
// gets true. A store that cannot promise this fails with not_supported. After a failure to reach a
// server the file may still appear, so keep whatever it refers to.
Result<bool> CreateFile(const std::string& path, const FileAccess& access, const FillFile& fill);

// The same for a name that no other writer will choose, such as a random one. Every store can do
// it.
Status CreateUniqueFile(const std::string& path, const FileAccess& access, const FillFile& fill);

// It is no failure if there is no such file. A link is removed, and not what it leads to.
Status RemoveFile(const std::string& path, const FileAccess& access);

// Does nothing unless the folder is empty.
void RemoveEmptyFolder(const std::string& path, const FileAccess& access);

// Whether the path is a device or a pipe, which cannot be replaced and is written to directly.
bool IsWrittenDirectly(const std::string& path, const FileAccess& access);

// Fails where the settings rule out a write to the path.
Status CheckWriteAllowed(const std::string& path, const FileAccess& access);

// A link is followed, and an old file's permissions are kept.
Status ReplaceFile(const std::string& path, const FileAccess& access, const FillFile& fill);

// The same for a file that another process writes. `make` is given an empty folder beside the
// target, and gives the path of the file in there that is the one.
Status ReplaceFileFrom(const std::string& path, const FileAccess& access,
                       const std::function<Result<std::filesystem::path>(const Folder&)>& make);

}  // namespace bowstring
