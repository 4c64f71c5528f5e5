// What has to hold after a rename, and does not show in the plan of any edited statement.
#pragma once

#include <map>
#include <string>

#include "tools/refactor/meaning.h"
#include "tools/refactor/rename_target.h"

namespace bowstring {

class RenameChecks {
 public:
  // The project as it is, or as it would be.
  struct Side {
    Analyzer* analyzer;
    ProjectVersion* version;
  };

  RenameChecks(const RenameTarget& target, Side before, Side after)
      : target_(target), before_(before), after_(after) {}

  // For each original statement, once both sides have had its effects.
  Status Follow(const SourceFile& file, const AnalyzedStatement& statement);
  // A view is bound whenever it is read, so its tables may have changed since it was proved.
  Status Finish() const;

 private:
  struct View {
    Qualifier name;
    const SourceFile* file;
    Span span;
  };

  // Each of these three gives what is wrong, or nothing.
  std::string CheckColumn(const AnalyzedStatement& statement, bool is_defined) const;
  std::string CheckView(const Qualifier& view) const;
  // Statements that the project does not have. One that fails as things are proves nothing.
  std::string Compare(const std::string& before, const std::string& after,
                      bool compares_names) const;

  const RenameTarget& target_;
  Side before_;
  Side after_;
  // By their original names.
  std::map<std::string, View> views_;
};

Status ErrorIn(const SourceFile& file, Span span, Error error);
Status UnsafeRename(const RenameTarget& target, const SourceFile& file, Span span,
                    const std::string& obstacle);

}  // namespace bowstring
