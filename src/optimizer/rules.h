// The rewrites, one to a file. Each takes a whole plan and keeps its columns.
#pragma once

#include "plan/plan_util.h"

namespace bowstring {

class Estimator;

// What the executor needs done.
PlanPtr Lower(const PlanPtr& root);
PlanPtr FindJoinKeys(const PlanPtr& root);

// What only makes a plan faster.
PlanPtr MergeProjections(const PlanPtr& root);
PlanPtr InlineCtes(const PlanPtr& root);
PlanPtr SimplifyExpressions(const PlanPtr& root);
PlanPtr PushFilters(const PlanPtr& root);
PlanPtr FindRanges(const PlanPtr& root);
PlanPtr PushLimits(const PlanPtr& root);
PlanPtr DropGroupKeys(const PlanPtr& root);
PlanPtr ShareAggregates(const PlanPtr& root);
PlanPtr ShareSubplans(const PlanPtr& root);
PlanPtr SplitDistinct(const PlanPtr& root);
PlanPtr InlineExpandingCtes(const PlanPtr& root, Estimator* estimator);
PlanPtr AggregateEarly(const PlanPtr& root, Estimator* estimator);
PlanPtr OrderJoins(const PlanPtr& root, Estimator* estimator);
PlanPtr ShareScans(const PlanPtr& root, Estimator* estimator);
PlanPtr AggregatePartitions(const PlanPtr& root);
PlanPtr ShareJsonParsing(const PlanPtr& root);
PlanPtr PruneColumns(const PlanPtr& root);
PlanPtr PushFields(const PlanPtr& root);
PlanPtr PruneFields(const PlanPtr& root);

// The body of a With, with a copy of the definition in place of each of its reads.
PlanPtr InlineCte(const PlanPtr& with);

// What SimplifyExpressions makes of one expression.
ExprPtr Simplified(const ExprPtr& e);

// The columns of `schema`, each computed by its definition or else passed through.
PlanPtr ProjectAs(const SQLSchema& schema, const ColumnSubstitutes& definitions, PlanPtr input);

// A grouping with the projections below it written into its own expressions, where that is safe.
PlanPtr WithProjectionsInlined(const PlanPtr& node);

// Whether it is an inner join that may change places with others.
bool IsReorderableJoin(const PlanPtr& node);
// Adds the inputs and the terms of a tree of such joins.
void FlattenJoins(const PlanPtr& node, std::vector<PlanPtr>* inputs, std::vector<ExprPtr>* terms);

// Whether `term` is a comparison by <, <=, > or >=.
bool IsInequality(const ExprPtr& term);

// `term` as an equality between an expression over `left` and one over `right`.
std::optional<plan::JoinKey> AsJoinKey(const ExprPtr& term, const SQLSchema& left,
                                       const SQLSchema& right);

// Fails unless every column is produced below its use, with the type that it is used as.
Status VerifyPlan(const PlanPtr& root);

}  // namespace bowstring
