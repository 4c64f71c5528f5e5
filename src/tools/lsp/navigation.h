// What the name at a place stands for, where that is declared, and where it is used.
#pragma once

#include <optional>
#include <vector>

#include "tools/lsp/incremental_check.h"

namespace bowstring::lsp {

// `file` is a place among the check's files.
struct Location {
  size_t file = 0;
  Span span{};
};

// The statement that has the offset, or the one that would start there.
StatementPlace StatementAt(const IncrementalCheck& check, size_t file, uint32_t offset);

struct NameAtCursor {
  // Nothing if no name that has been resolved touches the offset.
  static std::optional<NameAtCursor> Find(const IncrementalCheck& check, size_t file,
                                          uint32_t offset);

  StatementPlace place;
  // It has seen the statement.
  Analyzer analyzer;
  AnalyzedStatement statement;
  // Never empty. A key in USING stands for a column of each side. An alias that names a column of a
  // new table or view stands for that column.
  std::vector<NameUse> uses;
};

// Empty for what no file of the project creates.
std::vector<Location> FindDefinitions(IncrementalCheck* check, const NameAtCursor& name);

std::vector<Location> FindReferences(IncrementalCheck* check, const NameAtCursor& name,
                                     bool with_declarations);

}  // namespace bowstring::lsp
