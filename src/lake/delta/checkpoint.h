// Checkpoints: the whole state of a table at one version, so that a reader need not replay all of
// its commits.
#pragma once

#include <vector>

#include "lake/delta/log.h"

namespace bowstring::delta {

// Gives the actions of these files, which are one checkpoint, and of their sidecars.
Status ReadCheckpoint(const Location& table, const std::vector<arrow::fs::FileInfo>& files,
                      const ActionVisitor& visit);

// Whether the writer of `version` is to make one, of `state`, which may be a later version.
bool IsCheckpointDue(const TableState& state, int64_t version);

// In one Parquet file, which every table allows.
Status WriteCheckpoint(const Location& table, const TableState& state);

// How long the files that were removed stay known, in milliseconds.
Result<int64_t> TombstoneRetention(const Metadata& metadata);

}  // namespace bowstring::delta
