// The edits of one statement that a rename may call for.
#pragma once

#include <vector>

#include "tools/refactor/choices.h"
#include "tools/refactor/spelling.h"

namespace bowstring {

// If `hides_table`, the table gets its old name, or that of its column, back where FROM reads it.
// That reads less well, but leaves the rest of a query as it is.
std::vector<Choice> RenameChoices(const AnalyzedStatement& statement, const RenameTarget& target,
                                  bool hides_table);

// A bare name may then be of that table, whatever it has been resolved to.
bool ReadsUnknownColumns(const AnalyzedStatement& statement);

// star_choices.cc
Choice StarChoice(const AnalyzedStatement& statement, const NameIndex::SelectItem& star,
                  Spelling* spelling);

// The token that starts at this byte, or the first after it.
std::vector<Token>::const_iterator TokenAt(const AnalyzedStatement& statement, uint32_t position);

}  // namespace bowstring
