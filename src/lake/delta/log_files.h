// The files in a table's folder `_delta_log`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <arrow/filesystem/filesystem.h>

#include "io/file_access.h"
#include "lake/delta/actions.h"

namespace bowstring::delta {

// Where a table is, and the way to it.
struct Location {
  // Absolute, and without a slash at its end.
  std::string root;
  FileAccess access;

  std::string LogPath(const std::string& name = "") const;
  std::string CommitPath(int64_t version) const;
  std::string CheckpointPath(int64_t version) const;
};

// Empty if there is no such folder.
Result<std::vector<arrow::fs::FileInfo>> ListIfPresent(const std::string& folder,
                                                       const FileAccess& access);

// The version that the name of a file in the log starts with.
std::optional<int64_t> VersionOfName(const std::string& name);

struct LogListing {
  static Result<LogListing> Of(const Location& table);

  std::optional<int64_t> latest() const;

  // By version.
  std::map<int64_t, arrow::fs::FileInfo> commits;
  // The files of one complete checkpoint.
  std::map<int64_t, std::vector<arrow::fs::FileInfo>> checkpoints;
  // All that have a version, checksums and the like too.
  std::multimap<int64_t, arrow::fs::FileInfo> files;
};

// It is given an object with one member, such as {"add": {...}}.
using ActionVisitor = std::function<void(const Json&)>;

// What one version has changed.
struct Commit {
  // Nothing if the log has no such version.
  static Result<std::optional<Commit>> Read(const Location& table, int64_t version);

  // Whether it is the last commit of a table that is being dropped. See cleanup.cc.
  bool is_drop() const;

  // Tells this commit from one of the same number, in a table that has taken the place of its own.
  std::string fingerprint;
  Json info;
  std::vector<FileActionPtr> added;
  std::vector<FileActionPtr> removed;
  // Whether those are more than the same rows in other files.
  bool changes_data = false;
  // The protocol, the metadata and the other actions.
  std::vector<Json> others;
};

inline constexpr const char* kDropOperation = "DROP TABLE";

// Of a version as it is now. Empty if the log has no such version.
Result<std::string> ReadFingerprint(const Location& table, int64_t version);

// For a file with a JSON action on each line. It throws if one is not.
void VisitActionLines(std::string_view text, const ActionVisitor& visit);

}  // namespace bowstring::delta
