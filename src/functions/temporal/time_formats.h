// strftime and strptime.
#pragma once

#include <string>

#include "functions/cast.h"
#include "functions/registry.h"
#include "functions/vectorize.h"

namespace bowstring {

Result<std::string> FormatTime(Timestamp t, Text format);

Result<BoundFunction> BindStrptime(const CallSite& call, CastMode mode);

}  // namespace bowstring
