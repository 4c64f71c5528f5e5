// A frame as SQL that its session can run.
#pragma once

#include <string>

#include "statements/session.h"

namespace bowstring {

// `time_zone` is the one that the relation was planned in.
Result<std::string> SqlOf(const Session& session, const Relation& relation,
                          const std::string& time_zone);

}  // namespace bowstring
