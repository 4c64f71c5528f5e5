// Lineage through a project, one statement after another.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "tools/analysis/analyzer.h"
#include "tools/lineage/effects.h"

namespace bowstring::lineage {

// Adding a statement takes one walk over its plan, and binds nothing. A question walks only the
// statement and what is upstream of it. So an editor can add the statements that it has analyzed
// already, or just those that the file depends on, and ask until the next edit.
//
//   Tracker tracker(analyzer.session(), /*answers_for_statements=*/true);
//   for (const AnalyzedStatement& statement : statements) tracker.Add(file, statement);
//   tracker.SourcesOf(statements[3], use.value);
class Tracker {
 public:
  // The session is asked only what schemas are called, so it may be at any later statement.
  explicit Tracker(const Session& session, bool answers_for_statements = false);
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;

  // In the order in which they run. A statement with errors is taken as far as it is known.
  Status Add(const SourceFile& file, const AnalyzedStatement& statement);

  // After the last statement, gives the project's views the sources that they have then. One that
  // can no longer be read counts as dropped.
  Status Finish(Analyzer* analyzer);

  const Graph& graph() const { return datasets_.graph(); }

  // The ultimate direct sources of an expression over the statement's plan, such as NameUse::value.
  // The tables are as they were for that statement, or as they are now if it was not added.
  Result<std::vector<SourceColumn>> SourcesOf(const AnalyzedStatement& statement,
                                              const ExprPtr& value);

  // The same for a column of a table or view, as the latest statement that wrote it left it. A
  // source is its own source.
  std::vector<SourceColumn> SourcesOf(const Qualifier& table, const std::string& column) const;

 private:
  void RememberScans(const AnalyzedStatement& statement);

  Datasets datasets_;
  Scans scans_;
  Effects effects_;
  bool answers_for_statements_;
  // By each scan's first column.
  std::unordered_map<ColumnId, Scanned> remembered_;
};

}  // namespace bowstring::lineage
