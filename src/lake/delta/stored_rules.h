// A table's defaults, generated columns, CHECKs and keys, as one of its properties.
//
// Delta has table features for some of these, but their expressions are in Spark's SQL, and they
// would shut out the writers that lack the feature. docs/delta.md describes the property.
#pragma once

#include <string>

#include <arrow/type_fwd.h>

#include "common/error.h"
#include "plan/table_rules.h"

namespace bowstring::delta {

inline constexpr const char* kRulesProperty = "bowstring.rules";

// Empty if there are none.
std::string EncodeRules(const TableRules& rules, const arrow::FieldVector& columns);

// Fails if they do not fit the columns, as when another tool has dropped one.
Result<TableRules> DecodeRules(const std::string& text, const arrow::FieldVector& columns);

}  // namespace bowstring::delta
