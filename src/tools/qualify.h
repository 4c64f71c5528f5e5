// The edits that qualify a statement's columns.
#pragma once

#include <vector>

#include "binder/advice/notes.h"
#include "bowstring/options.h"
#include "sql/lexer.h"

namespace bowstring {

// Insertions, in the order of the text.
std::vector<Fix> Qualifications(const NameTrace& trace, const std::vector<Token>& tokens,
                                DuplicateOutputNames output_names);

}  // namespace bowstring
