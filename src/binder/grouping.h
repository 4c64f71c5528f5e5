// GROUP BY: its sets, and what expressions become once rows are grouped.
#pragma once

#include <functional>
#include <vector>

#include "binder/binder.h"

namespace bowstring {

class Grouping {
 public:
  using KeyBinder = std::function<Result<ExprPtr>(const syntax::NodePtr&)>;

  // `scope` has the columns before grouping, and outlives this.
  explicit Grouping(const Binder& scope) : scope_(scope) {}

  Status Add(const syntax::GroupingElement& element, const KeyBinder& bind);
  // A key that is in every set.
  Status AddKey(const ExprPtr& key);

  bool has_several_sets() const { return sets_.size() > 1; }

  // Once all keys and all of the scope's aggregates are known. `used` are the columns that the
  // clauses after grouping mention.
  Result<PlanPtr> Apply(const PlanPtr& input, const ColumnSet& used);

  // An expression over the scope's columns as one over the groups, or ungrouped_column.
  Result<ExprPtr> Rewrite(const ExprPtr& expression) const;

 private:
  using Set = std::vector<size_t>;

  Result<size_t> KeyIndex(const ExprPtr& key);
  Result<size_t> CollatedKeyIndex(const ExprPtr& key);
  Result<std::vector<Set>> SetsOf(const syntax::GroupingElement& element, const KeyBinder& bind);
  Result<ExprPtr> GroupingMask(const ExprPtr& call, const std::optional<SQLField>& set_index) const;
  Status AddOtherNames(const PlanPtr& input, const ColumnSet& used);
  ExprPtr WithKeys(const ExprPtr& expression) const;
  Status Ungrouped(ColumnId id, Span span) const;

  const Binder& scope_;
  PendingCalls keys_;
  // For collated keys: the aggregates that pick their texts, and what stands for each key.
  PendingCalls spellings_;
  std::unordered_map<ExprPtr, ExprPtr, ExprHash, ExprEqual> spelled_keys_;
  std::vector<Set> sets_{1};
};

}  // namespace bowstring
