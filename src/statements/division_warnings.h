// Check mode's warning for `/` on integers, which drops the fraction.
#pragma once

#include <memory>
#include <string>

#include "binder/advice/notes.h"
#include "statements/statement_fixes.h"

namespace bowstring {

// Turns the trace's divisions into its warnings, with the fixes that work. `statement` is its place
// in `source`.
void WarnOfDivisions(const std::shared_ptr<const std::string>& source, Span statement,
                     StatementFixes* fixes, NameTrace* trace);

}  // namespace bowstring
