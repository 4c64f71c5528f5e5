// Python's values as a statement's parameters. All of this needs the GIL.
#pragma once

#include <vector>

#include <bowstring/parameters.h>

#include "interpreter.h"

namespace bowstring::python {

Parameters ImportParameters(const nb::list& positional, const nb::dict& named);

// Each item is a pair of those.
std::vector<Parameters> ImportParameterSets(const nb::list& sets);

}  // namespace bowstring::python
