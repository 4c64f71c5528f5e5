// Saying how a statement that still runs after a change would differ.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tools/refactor/meaning.h"

namespace bowstring {

// One statement in one version of a project.
struct StatementVersion {
  const AnalyzedStatement& statement;
  Meaning meaning;
};

// The columns of two results that have one name, or else one value. Null for one that is missing.
using ColumnPair = std::pair<const Meaning::Column*, const Meaning::Column*>;
std::vector<ColumnPair> PairColumns(const std::vector<Meaning::Column>& before,
                                    const std::vector<Meaning::Column>& after);

// Nothing if the result keeps its columns.
std::optional<Diagnostic> ChangedResult(const StatementVersion& before,
                                        const StatementVersion& after);

// One finding for each cause that shows in its text. None if it keeps its meaning.
std::vector<Diagnostic> ChangedMeaning(const StatementVersion& before,
                                       const StatementVersion& after,
                                       const std::function<bool(const Symbol&)>& has_changed);

}  // namespace bowstring
