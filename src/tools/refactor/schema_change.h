// The ALTER and DROP statements whose impact is asked for.
#pragma once

#include <string_view>
#include <vector>

#include "tools/analysis/analyzer.h"
#include "tools/refactor/value_numbering.h"

namespace bowstring {

// Makes the change to a table of the session at once, and to one of the project wherever that is
// created, or altered so that the change first applies.
class SchemaChange {
 public:
  // Only `after` gets the change. `version` is its own.
  static Result<SchemaChange> Start(std::string_view text, Analyzer* before, Analyzer* after,
                                    ProjectVersion* version);

  // To be called after each statement.
  void Follow(const AnalyzedStatement& statement);

  // Fails if a part of the change has applied nowhere.
  Status Finish() const;

 private:
  struct Step {
    std::vector<Token> tokens;
    ast::Statement syntax;
    Name table;
    // Whether the table that now has the name is still to get it.
    bool is_due = true;
    bool has_applied = false;
    Status failure{};
  };

  SchemaChange(SourceFile file, Analyzer* before, Analyzer* after, ProjectVersion* version)
      : file_(std::move(file)), before_(before), after_(after), version_(version) {}

  Status AddSteps(std::vector<Token> tokens);
  void ApplyDueSteps();
  Status Apply(const Step& step);
  void NoteRenamed(const ast::Alter& alter, const Relation& table) const;

  SourceFile file_;
  Analyzer* before_;
  Analyzer* after_;
  ProjectVersion* version_;
  std::vector<Step> steps_;
};

// So that a view, a file or a program's table can be altered in a dry run. Gives its columns.
Result<Relation> MakeAlterable(Analyzer* analyzer, const Name& table);

}  // namespace bowstring
