// The names of the types that are made of others.
#pragma once

#include <string>

#include "types/logical_type.h"

namespace bowstring {

// That of a list, a struct or a map, whose parts are named by `name_of`.
std::string NestedName(const LogicalType& type, std::string (*name_of)(const LogicalType& part));

}  // namespace bowstring
