// Recognising the folders of Delta Lake, Iceberg and Hudi. Such a folder keeps the files of earlier
// versions and the rows that have been deleted, so its files together are not its table.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "io/file_access.h"

namespace bowstring {

enum class TableFormat : uint8_t { kDelta, kIceberg, kHudi };

// Such as "an Iceberg table".
const char* Describe(TableFormat format);

// Nothing for an ordinary folder, or for a file. What we may not look at counts as absent. The path
// is absolute.
Result<std::optional<TableFormat>> LookForTable(const std::string& folder,
                                                const FileAccess& access);
// The same, with nothing for a failure. Only for a caller that looks again before it takes the
// folder for an ordinary one, as TableFormatCheck does.
std::optional<TableFormat> TableFormatOf(const std::string& folder, const FileAccess& access);

class TableFormatCheck {
 public:
  explicit TableFormatCheck(const FileAccess& access) : access_(access) {}

  // What a listing has shown need not be looked at again, which counts where partitions are many.
  void NoteListing(const std::string& folder, const std::vector<arrow::fs::FileInfo>& children);

  // Fails with not_supported if the folder is such a table, or lies in one. The path is absolute.
  Status Check(std::filesystem::path folder);

 private:
  Status CheckUrl(std::string folder);

  const FileAccess& access_;
  std::unordered_set<std::string> unmarked_;
  // Those that are known not to be links.
  std::unordered_set<std::string> subfolders_;
  std::unordered_set<std::string> checked_;
};

}  // namespace bowstring
