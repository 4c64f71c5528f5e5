// A cluster within the test: every piece is run from its fragment's bytes, in a session of its own.
#pragma once

#include <bowstring/api.h>
#include <bowstring/stages.h>

namespace bowstring {

StageScheduler OneAfterAnother(const SessionContext& worker = SessionContext());

}  // namespace bowstring
