// Keeping only the fixes of a statement's errors that work, by dry runs of the edited statement.
#pragma once

#include <string>

#include "statements/bound_statement.h"
#include "statements/fixes.h"

namespace bowstring {

class StatementFixes {
 public:
  // `statement` is its place in `source`. `context` is what it was bound in.
  StatementFixes(const StatementContext& context, const std::string& source, Span statement);

  void Verify(Diagnostic* error);
  Status Verified(const Status& failure);

  // Names that clash in a result are an error only once it runs, when the statement is gone. So the
  // fixes for that error are verified now, and kept in the relation.
  void VerifyForOutput(Relation* result);

 private:
  const Session& session_;
  const std::string& source_;
  FixPlanner planner_;
};

}  // namespace bowstring
