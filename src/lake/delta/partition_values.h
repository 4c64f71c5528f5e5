// The values of partition columns, which the log has as text.
#pragma once

#include <string>

#include "lake/delta/actions.h"
#include "lake/lake_field.h"
#include "vector/value.h"

namespace bowstring::delta {

Result<Value> PartitionValueOf(const FileAction& file, const LakeField& column);

// Empty for NULL. Fails for a value that would not be read back as it is.
Result<std::string> PartitionText(const Value& value, const LakeField& column);

}  // namespace bowstring::delta
