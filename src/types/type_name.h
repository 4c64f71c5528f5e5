// A name that is written as a type but is not built in. Only the session knows what it means, and a
// statement may be parsed before the type is created. So the parser leaves a stand-in, at any depth
// of a type, which the binder's ResolveType replaces. No plan holds one.
#pragma once

#include "common/identifier.h"
#include "types/logical_type.h"

namespace bowstring {

// An opaque type that prints as the name.
LogicalType TypeToResolve(Name name);

// Null unless the type itself is such a stand-in.
const Name* NameToResolve(const arrow::DataType& type);

}  // namespace bowstring
