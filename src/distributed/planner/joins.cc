// A join's rows meet in one of three ways: one side is broadcast, both are partitioned by the same
// keys, or both are gathered.
//
// A side may be broadcast only if none of its rows comes out for lack of a match, or once for all
// its matches, as every task would decide that on its own. NOT IN is a mark join without keys,
// whose answer depends on every right row, so that side is broadcast.
#include <limits>

#include "common/collections.h"
#include "distributed/planner/planner.h"
#include "plan/filter_pushdown.h"

namespace bowstring {
namespace {

using Kind = plan::Join::Kind;

constexpr double kImpossible = std::numeric_limits<double>::infinity();

bool CanBroadcastLeft(const plan::Join& join) {
  return join.drops_unmatched_left() && join.kind != Kind::kSemi;
}
bool CanBroadcastRight(const plan::Join& join) {
  return join.drops_unmatched_right() && join.kind != Kind::kRightSemi;
}

std::vector<ExprPtr> KeysOf(const plan::Join& join, size_t side) {
  return Map(join.keys, [&](const plan::JoinKey& key) { return side == 0 ? key.left : key.right; });
}

std::vector<ExprPtr> Pick(const std::vector<ExprPtr>& keys, const std::vector<size_t>& positions) {
  return Map(positions, [&](size_t position) { return keys[position]; });
}

}  // namespace

// Those that can drop rows of one input: its own, and those of keys that it equals.
std::vector<StagePlanner::Reducer> StagePlanner::ForJoinInput(const std::vector<Reducer>& reducers,
                                                              const PlanNode& node, size_t side) {
  std::vector<Reducer> passed;
  for (const Reducer& reducer : reducers) {
    for (const ColumnId column : FilteredJoinColumns(reducer.column, node, side))
      passed.emplace_back(reducer).column = column;
  }
  return passed;
}

void StagePlanner::AddReducers(const PlanPtr& node, OpenStage* right,
                               std::vector<Reducer>* reducers) {
  const plan::Join& join = *node->As<plan::Join>();
  if (!join.drops_unmatched_left() ||
      right->Bytes() > static_cast<double>(options_.broadcast_limit))
    return;
  for (const plan::JoinKey& key : join.keys) {
    const auto* column = key.left->As<expr::Column>();
    if (column == nullptr) continue;
    const double keys = std::min(right->rows, estimator_.Of(key.right, node->input(1)).distinct);
    if (2 * keys > estimator_.Of(key.left, node->input(0)).table_distinct) continue;
    *right = Stored(std::move(*right));
    reducers->push_back(
        {reducer_count_++, column->id, right->plan, key.right, key.nulls_equal, right->rows, keys});
  }
}

// Afterwards a side that is in one task beside one that is not is read whole by every task.
void StagePlanner::BringTogether(const plan::Join& join, OpenStage* left, OpenStage* right) {
  const auto is_divided = [](const OpenStage* open) { return open->site == Site::kAllTasks; };
  const auto gather_both = [&] {
    *right = Gathered(std::move(*right));
    *left = Gathered(std::move(*left));
  };
  if (!is_divided(left) && (!is_divided(right) || left->stays_whole || IsTiny(*right)))
    return gather_both();

  // A side that is partitioned by some of its keys stays, and the other follows it.
  const std::vector<ExprPtr> left_keys = KeysOf(join, 0), right_keys = KeysOf(join, 1);
  const std::vector<size_t> left_has = FindKeys(*left, left_keys);
  const std::vector<size_t> right_has = FindKeys(*right, right_keys);
  const bool follows_right =
      !right_has.empty() && (left_has.empty() || right->Bytes() > left->Bytes());
  std::vector<size_t> chosen = follows_right ? right_has : left_has;
  for (size_t i = 0; left_has.empty() && right_has.empty() && i < join.keys.size(); ++i)
    chosen.push_back(i);

  const auto to_broadcast = [&](const OpenStage& side, bool is_possible) {
    const bool fits = side.Bytes() <= static_cast<double>(options_.broadcast_limit);
    return is_possible && (fits || join.keys.empty()) ? side.Bytes() * (options_.workers - 1)
                                                      : kImpossible;
  };
  const double right_to_all = to_broadcast(*right, CanBroadcastRight(join) && is_divided(left));
  const double left_to_all = to_broadcast(*left, CanBroadcastLeft(join) && is_divided(right));
  const double partitioning = chosen.empty() ? kImpossible
                                             : (left_has == chosen ? 0 : left->Bytes()) +
                                                   (right_has == chosen ? 0 : right->Bytes());
  const double least = std::min({right_to_all, left_to_all, partitioning});
  if (least == kImpossible) return gather_both();
  if (least == right_to_all || least == left_to_all) {
    OpenStage* side = least == right_to_all ? right : left;
    *side = Broadcast(std::move(*side));
    return;
  }
  if (right_has != chosen) *right = Partitioned(std::move(*right), Pick(right_keys, chosen));
  if (left_has != chosen) *left = Partitioned(std::move(*left), Pick(left_keys, chosen));
}

StagePlanner::OpenStage StagePlanner::PlaceJoin(const PlanPtr& node, const Requirements& required) {
  const plan::Join& join = *node->As<plan::Join>();
  ColumnSet columns = required.columns;
  ForEachExpr(*node, [&](const ExprPtr& e) { CollectColumns(e, &columns); });
  OpenStage right = Place(node->input(1), {columns, ForJoinInput(required.reducers, *node, 1)});
  std::vector<Reducer> reducers = ForJoinInput(required.reducers, *node, 0);
  AddReducers(node, &right, &reducers);
  OpenStage left = Place(node->input(0), {std::move(columns), std::move(reducers)});
  BringTogether(join, &left, &right);

  OpenStage open{.plan = node->WithInputs({left.plan, right.plan}),
                 .site = std::max(left.site, right.site),
                 .applied_reducers = left.applied_reducers};
  open.stays_whole = open.site == Site::kOneTask && left.stays_whole;
  open.applied_reducers.insert(right.applied_reducers.begin(), right.applied_reducers.end());
  // A side's keys still tell where a row is, unless they have been made NULL.
  if (join.outputs_left() && !join.pads_left()) open.keys = left.keys;
  if (open.keys.empty() && join.outputs_right() && !join.pads_right()) open.keys = right.keys;
  if (join.kind != Kind::kInner) return open;
  for (EquivalenceClass& equivalents : open.keys) {
    for (const plan::JoinKey& key : join.keys) {
      const auto has = [&](const ExprPtr& side) {
        return std::ranges::any_of(equivalents, [&](const ExprPtr& e) { return e->Equals(*side); });
      };
      if (has(key.left) != has(key.right))
        equivalents.push_back(has(key.left) ? key.right : key.left);
    }
  }
  return open;
}

}  // namespace bowstring
