// The table functions repeat(value, count) and repeat_row(values..., num_rows := count).
#pragma once

#include <map>
#include <string>
#include <vector>

#include "binder/relation.h"

namespace bowstring {

Result<Relation> RepeatedRows(const std::string& name, std::vector<Value> arguments,
                              const std::map<std::string, Value>& options);

}  // namespace bowstring
