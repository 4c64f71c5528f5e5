// What an editor shows for the name under the pointer.
#pragma once

#include <string>
#include <vector>

#include "tools/lsp/navigation.h"

namespace bowstring::lsp {

// Paragraphs of plain text: a column with its type and then its sources, a table with its columns,
// or a macro with its body. Empty if nothing is known.
std::vector<std::string> Describe(IncrementalCheck* check, NameAtCursor* name);

// Each paragraph becomes a block of code, so that no name can be taken for markup.
std::string AsMarkdown(const std::vector<std::string>& paragraphs);

}  // namespace bowstring::lsp
