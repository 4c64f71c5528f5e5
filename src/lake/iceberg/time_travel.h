// Choosing one of a table's snapshots by the reader's options.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/option_reader.h"
#include "lake/iceberg/metadata.h"

namespace bowstring::iceberg {

// It points into a TableMetadata.
struct ChosenSnapshot {
  // Null if nothing has been written to the table.
  const SnapshotInfo* snapshot = nullptr;
  int schema_id = 0;
  // They choose the same from the same metadata file, in any time zone.
  FileOptions options{};
};

class SnapshotChoice {
 public:
  // A time without a zone is in `time_zone`.
  static Result<SnapshotChoice> FromOptions(OptionReader* options, const std::string& time_zone);

  // The past has the schema of its time. A branch can be written to, so it has the current one.
  Result<ChosenSnapshot> In(const TableMetadata& table) const;

 private:
  Result<int64_t> SnapshotAtTime(const TableMetadata& table) const;
  Result<int64_t> SnapshotOfRef(const TableMetadata& table) const;

  std::optional<int64_t> id_;
  std::optional<std::string> time_;
  int64_t time_ms_ = 0;
  std::optional<std::string> branch_;
  std::optional<std::string> tag_;
};

}  // namespace bowstring::iceberg
