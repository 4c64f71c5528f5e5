// The types of other warehouses, as dbt's catalog names them.
#pragma once

#include <string>

namespace bowstring {

// As our SQL spells it. A type that is like none of ours, such as GEOGRAPHY, gives VARCHAR.
std::string NearestType(const std::string& theirs);

}  // namespace bowstring
