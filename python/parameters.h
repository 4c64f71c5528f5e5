// Python's values as a statement's parameters. All of this needs the GIL.
#pragma once

#include <vector>

#include <bowstring/parameters.h>

#include "interpreter.h"

namespace bowstring::python {

Parameters ImportParameters(const nb::list& positional, const nb::dict& named);

// Each call of `next_set` gives a pair of those, or None after the last.
std::vector<Parameters> ImportParameterSets(nb::object next_set);

}  // namespace bowstring::python
