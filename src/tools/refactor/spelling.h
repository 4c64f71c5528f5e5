// How the columns of one statement have to be written once something is renamed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tools/analysis/analyzer.h"
#include "tools/qualify.h"
#include "tools/refactor/rename_target.h"

namespace bowstring {

class Spelling {
 public:
  // If `hides_table`, the new name stays inside a subquery that takes the place of the table.
  Spelling(const AnalyzedStatement& statement, const RenameTarget& target, bool hides_table);

  // A table's column has the new name up to the first select list, which restores the old one. A
  // name that the statement gives has it all the way to the result.
  bool IsRenamed(const SQLField& column) const;
  bool IsRenamed(const NameUse& use) const;
  const std::string& NameOf(const SQLField& column) const {
    return IsRenamed(column) ? target_.new_name : column.name();
  }

  // Whether it can no longer be a join on names.
  bool NeedsCondition(const NameIndex::JoinOnNames& join) const { return on_.contains(&join); }
  bool has_new_conditions() const { return !on_.empty(); }
  // Whether the column is a merged key of such a join.
  bool IsDissolved(const SQLField& column) const;
  bool IsMergedKey(const SQLField& column) const { return KeyOf(column) != nullptr; }

  // Nothing if its relation has no name and can get none.
  std::optional<std::string> QualifierOf(const SQLField& column);
  // An expression that means the column whatever else is in scope.
  std::optional<std::string> Qualified(const SQLField& column);
  // For the subqueries that these have given names to.
  std::vector<Fix> NewAliases() const;

 private:
  using Origin = const ColumnOrigin*;
  using JoinKey = std::pair<const NameIndex::JoinOnNames*, const NameIndex::MergedKey*>;

  void FindRenamedOutputs();
  void FindJoinsThatNeedConditions();
  const JoinKey* KeyOf(const SQLField& column) const;

  const AnalyzedStatement& statement_;
  const NameIndex& index_;
  const RenameTarget& target_;
  // These have the new name, or keep the old one, whatever their symbols are.
  std::unordered_set<Origin> renamed_, kept_;
  std::unordered_map<Origin, JoinKey> keys_;
  std::unordered_set<const NameIndex::JoinOnNames*> on_;
  // By where the subqueries end.
  std::map<uint32_t, std::string> aliases_;
  AliasMaker alias_maker_;
};

}  // namespace bowstring
