// Replaying a Delta table's log, which gives the table as it is at one version.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "lake/delta/log_files.h"
#include "lake/delta/schema.h"

namespace bowstring::delta {

// The protocol and the metadata, and what follows from them.
struct Definition {
  // Fails if the table cannot be read.
  static Result<std::shared_ptr<const Definition>> Make(const std::string& root, Protocol protocol,
                                                        Metadata metadata);

  bool IsSameAs(const Definition& other) const;

  Protocol protocol;
  Metadata metadata;
  TableSchema schema;
};

using DefinitionPtr = std::shared_ptr<const Definition>;

struct LiveFile {
  // Absolute.
  std::string path;
  FileActionPtr action;
};

struct TableState {
  int64_t version = -1;
  // That of the version's commit.
  std::string fingerprint;
  // If so, the members below may not be set.
  bool is_dropped = false;
  DefinitionPtr definition;
  // By their times, and then by their paths, so that every reader has them in one order.
  std::vector<LiveFile> files;
  // The files that have been removed, as far back as the last checkpoint tells.
  std::vector<LiveFile> tombstones;
  // The latest `txn` of each application and the metadata of each domain, for checkpoints.
  std::map<std::string, Json> records;
};

using StatePtr = std::shared_ptr<const TableState>;

// Null if there is no table. The process remembers the states that it has last loaded, and then
// reads only the commits that are new.
Result<StatePtr> LoadLatest(const Location& table);

// These fail with file_not_found if there is no table, and with invalid_argument if its log does
// not have the version.
Result<StatePtr> LoadExisting(const Location& table);
Result<StatePtr> LoadVersion(const Location& table, int64_t version);
// The last one that was committed by then, in microseconds since 1970.
Result<StatePtr> LoadAsOf(const Location& table, int64_t time);

// Whether the table that `state` is of has since been dropped or renamed. False if that is unknown.
bool IsGone(const Location& table, const TableState& state);

}  // namespace bowstring::delta
