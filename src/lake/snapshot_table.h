// The rows of one version of a lake table.
#pragma once

#include "lake/snapshot.h"

namespace bowstring {

// It counts its rows if the snapshot knows those of every file.
TablePtr TableOfSnapshot(SnapshotPtr snapshot);

// The part of it that one of several processes reads.
TablePtr SplitOfSnapshot(SnapshotPtr snapshot, TableSplit split);

// One file without its deleted rows. Fails if it has other rows than the table records.
Result<TablePtr> OpenLiveRows(const Snapshot& snapshot, size_t file, const TaskContext& query);

}  // namespace bowstring
