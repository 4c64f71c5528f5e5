// Types as a statement writes them. Only the session knows what a name that is not built in means,
// and a statement may be parsed before the type is created. So the parser leaves a stand-in, at any
// depth of a type, which the binder's ResolveType replaces. No plan holds one.
#pragma once

#include <string>

#include "common/identifier.h"
#include "types/logical_type.h"

namespace bowstring {

// For a cast. Unlike name(), it tells TIME_NS from TIME, and quotes the type "NULL".
std::string ExactName(const LogicalType& type);

// An opaque type that prints as the name.
LogicalType TypeToResolve(Name name);

// Null unless the type itself is such a stand-in.
const Name* NameToResolve(const arrow::DataType& type);

}  // namespace bowstring
