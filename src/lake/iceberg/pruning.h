// Ruling out a data file by what its manifest says: its partition, and its columns' bounds.
#pragma once

#include "lake/iceberg/content_files.h"

namespace bowstring::iceberg {

// As Snapshot::MayHold.
bool FileMayHold(const ContentFile& file, const LakeFields& columns, const ColumnPath& path,
                 const ColumnConstraint& constraint);

}  // namespace bowstring::iceberg
