// Matching a glob against folders, one name at a time.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/file_access.h"
#include "io/table_formats.h"

namespace bowstring {

bool HasWildcard(const std::string& text);

class GlobWalker {
 public:
  explicit GlobWalker(const FileAccess& access) : tables(access), access_(access) {}

  // `pattern` is the names below `at`. One that exists as it is written is never taken for a glob.
  Status Match(const arrow::fs::FileInfo& at, std::span<const std::string> pattern, int depth = 0);

  // By path.
  std::map<std::string, arrow::fs::FileInfo> found;
  // Hidden, though they may be data.
  std::vector<std::string> underscored;
  // The first folder that had to be listed.
  std::string base;
  TableFormatCheck tables;

 private:
  // `pattern` starts with what the child's name must match.
  Status MatchChild(arrow::fs::FileInfo child, std::span<const std::string> pattern, int depth);
  Status NoteHidden(const arrow::fs::FileInfo& folder, int depth);

  const FileAccess& access_;
};

}  // namespace bowstring
