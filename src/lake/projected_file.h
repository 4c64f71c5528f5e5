// A data file seen through its table's schema, which may have changed since the file was written.
#pragma once

#include <map>

#include "io/input_file.h"
#include "lake/lake_field.h"
#include "plan/table.h"

namespace bowstring {

// A Parquet file as a table of `columns`. Fields are found by id or by name at every depth, as
// LakeField says, and are promoted to the table's types. One that the file lacks is NULL, or
// an error if it is not nullable. The columns at the positions in `constants` are not looked for.
Result<TablePtr> OpenProjected(const InputFile& file, const LakeFields& columns,
                               const std::map<int, Value>& constants);

}  // namespace bowstring
