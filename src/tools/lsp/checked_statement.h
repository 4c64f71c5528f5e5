// What is kept of a statement from one check to the next: what it depends on, what it changes, and
// what is wrong with it. Its tokens and its plan are not.
#pragma once

#include <memory>
#include <vector>

#include "tools/analysis/analyzer.h"
#include "tools/lsp/name_versions.h"

namespace bowstring::lsp {

struct CheckedStatement {
  // `statement` has just been analyzed. `revision` tells the text of its file from any other.
  static CheckedStatement Of(const SourceFile& file, Version revision, AnalyzedStatement statement,
                             NameVersions* versions);

  bool Mentions(NameId name) const;
  bool Changes(NameId name) const;

  // Each has the statement's effects again, in a later pass.
  void Replay(Analyzer* analyzer) const;
  void Replay(NameVersions* versions) const;

  Span first_token;
  // Where its last token ends, and then its semicolon, if it has one.
  uint32_t end = 0;
  Span semicolon{};
  std::vector<Diagnostic> findings{};

  // Sorted, and with the hash of their versions when it was bound.
  std::vector<NameId> mentions{};
  Version inputs = 0;

  // The names whose meaning it changes, and a hash of how.
  std::vector<NameId> changed{};
  Version change = 0;
  // Not 0 if the first of those names gets a body that is bound where it is used.
  Version body = 0;
  // The table whose rows it changes.
  std::optional<NameId> filled{};
  // Null if it has none.
  std::unique_ptr<AnalyzedStatement> effects{};
};

}  // namespace bowstring::lsp
