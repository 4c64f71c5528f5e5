// The interactive loop.
#pragma once

#include "runner.h"

namespace bowstring::shell {

// Reads statements until the end of input, and goes on after failures.
void Prompt(Runner* runner);

}  // namespace bowstring::shell
