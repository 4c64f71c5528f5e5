// Completing a word of unfinished SQL.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bowstring/completion.h"
#include "statements/session.h"
#include "tools/source_file.h"

namespace bowstring {

class Analyzer;

struct CompletionItem {
  enum class Kind : uint8_t {
    kColumn,
    kField,      // Of a struct.
    kAlias,      // A select alias.
    kParameter,  // Of a lambda or macro.
    kQualifier,  // What a relation in FROM goes by.
    kTable,      // Or a view or CTE.
    kSchema,     // Or a catalog.
    kFunction,   // Or a macro.
    kKeyword,
  };

  // What replaces the word, quoted as needed. An ambiguous column has its qualifier here.
  std::string text;
  Kind kind = Kind::kColumn;
  // Such as a column's type and relation. It may be empty.
  std::string detail{};
  // What the word is the start of: the text without any qualifier or quotes.
  std::string name{};
};

struct CompletionList {
  // Where the word starts.
  size_t begin = 0;
  // Those that start with the word in any case, the most likely first.
  std::vector<CompletionItem> items{};
};

// For the word that ends at byte `cursor`. The analyzer has seen the statements before the one that
// has the word, and is left as it was.
CompletionList CompleteAt(Analyzer* analyzer, const SourceFile& file, size_t cursor);

// The same for a terminal, which has room for only the likely ones.
Completion CompleteSql(const Session& session, std::string_view sql, size_t cursor);

}  // namespace bowstring
