// What a statement does, in a form that two versions of a project can be compared by.
#pragma once

#include <string>
#include <vector>

#include "tools/analysis/analyzer.h"
#include "tools/refactor/value_numbering.h"

namespace bowstring {

struct Meaning {
  struct Column {
    std::string name;
    LogicalType type;
    Number value = 0;

    bool operator==(const Column&) const = default;
  };

  // What it returns, or makes a table, view, file or table macro of.
  std::vector<Column> result;
  // What it writes into a table that exists, by the columns' original names.
  std::vector<Column> stored;
  // Which rows those are, and all else that it computes.
  Number rows = 0;
  // The errors that it would meet with its first row.
  std::vector<Diagnostic> certain_failures;

  bool IsSameAs(const Meaning& other) const {
    return result == other.result && stored == other.stored && rows == other.rows;
  }
};

// The statement has an index, and was bound in `session`.
Meaning MeaningOf(const AnalyzedStatement& statement, const Session& session,
                  ProjectVersion* version);

// Null if it could be planned. A result whose names clash can be, and only fails to run.
const Diagnostic* PlanningErrorOf(const AnalyzedStatement& statement);

}  // namespace bowstring
