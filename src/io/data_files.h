// Telling a folder's data from the other files that people keep beside it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <arrow/filesystem/type_fwd.h>

#include "io/file_format.h"

namespace bowstring {

enum class FileRole : uint8_t {
  kData,
  // A note, a picture, a checksum or the like.
  kOther,
  // It may be data, so it can be neither read nor left out unasked.
  kUnclear,
};

// The format that the name leaves no doubt of. A `.txt` file may be a note, and so may a workbook,
// unless it is `among` others.
std::optional<FileFormat> DataFormatOfName(const std::string& path,
                                           std::optional<FileFormat> among = std::nullopt);

// Such as _SUCCESS, _temporary, .DS_Store, and our own unfinished output.
bool IsHiddenName(const std::string& name);

// Such as ~$sales.xlsx, which Excel keeps beside a workbook that is open.
bool IsOfficeLockFile(const std::string& name);

// In a folder where some file's name tells of `format`, or where none does.
FileRole RoleOf(const arrow::fs::FileInfo& file, std::optional<FileFormat> format);

}  // namespace bowstring
