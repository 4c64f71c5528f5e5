// The arithmetic operators on dates, times, timestamps and intervals.
#pragma once

#include "functions/registry.h"

namespace bowstring {

// For a call of +, -, * or / that is not on numbers alone.
Result<BoundFunction> BindTemporalOperator(char symbol, const CallSite& call);

Status DivisionByZero();

}  // namespace bowstring
