// Gathering a plan's nodes into as few SELECTs as give the same rows.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "sql/printer/block_util.h"

namespace bowstring::printer {

// It owns the CTEs that its blocks point to. Subqueries in expressions stay plans, to be unparsed
// when they are written.
class Unparser {
 public:
  Unparser(const Tables& tables, const BindContext& context) : tables_(tables), context_(context) {}

  QueryBlock Unparse(const PlanPtr& node);

 private:
  // unparser.cc: the steps of one SELECT.
  QueryBlock Step(const plan::Filter& filter, const PlanNode& node);
  QueryBlock Step(const plan::Project& project, const PlanNode& node);
  QueryBlock Step(const plan::Aggregate& aggregate, const PlanNode& node);
  QueryBlock Step(const plan::Window& window, const PlanNode& node);
  QueryBlock Step(const plan::Unnest& unnest, const PlanNode& node);
  QueryBlock Step(const plan::Distinct& distinct, const PlanNode& node);
  QueryBlock Step(const plan::Sort& sort, const PlanNode& node);
  QueryBlock Step(const plan::Limit& limit, const PlanNode& node);
  QueryBlock Select(QueryBlock block, const std::vector<Computed>& columns,
                    bool uses_every_unnest = false);
  // The input, in a block that is at `latest` or before, and to which `columns` can be added.
  QueryBlock InputFor(const std::vector<Computed>& columns, const PlanNode& node,
                      QueryBlock::Stage latest);

  // unparse_sources.cc: what FROM and WITH hold.
  QueryBlock Step(const plan::Scan& scan, const PlanNode& node);
  static QueryBlock Step(const plan::Values& values, const PlanNode& node);
  QueryBlock Step(const plan::Alias& alias, const PlanNode& node);
  QueryBlock Step(const plan::Join& join, const PlanNode& node);
  QueryBlock Step(const plan::SetOperation& operation, const PlanNode& node);
  QueryBlock Step(const plan::With& with, const PlanNode& node);
  QueryBlock Step(const plan::RecursiveCte& recursive, const PlanNode& node);
  QueryBlock Step(const plan::CteScan& scan, const PlanNode& node);
  QueryBlock UnparseLateral(const PlanPtr& right, QueryBlock* left);
  // A new block that selects all of this one. The CTEs move out to it, unless they are to be kept.
  QueryBlock Wrap(QueryBlock block, bool keeps_ctes = false);

  const Tables& tables_;
  const BindContext& context_;
  std::deque<Cte> ctes_;
  std::unordered_map<CteId, const Cte*> ctes_by_id_;
};

}  // namespace bowstring::printer
