// Cuts an optimized plan into stages, each of which runs as one or more tasks.
//
// The planner walks down the plan, telling each node what is required of it, and builds stages on
// the way back up. An OpenStage is the top of a stage that can still take more nodes. It knows
// where its rows are: on the client, in one task, or spread over all tasks, perhaps by the hash of
// some keys.
//
// Each node needs certain rows to be in one task: a grouping those of a group, a join those that
// may match, a sort all. If they are together already, the node is added to its input's stage.
// Otherwise an exchange ends that stage, and a new one reads its output: partitioned by keys,
// broadcast to every task, or gathered in one. These are the exchanges of Graefe, "Encapsulation of
// Parallelism in the Volcano Query Processing System" (1990), with their rows stored between
// stages.
//
// Estimates choose between exchanges that are all correct, so no answer depends on them. A stage
// reads only stages that were ended before it, which is the order that a scheduler is given.
#pragma once

#include <map>
#include <set>

#include "distributed/stage_plan.h"
#include "optimizer/estimator.h"
#include "plan/plan_util.h"

namespace bowstring {

// The last stage has the plan's columns, and has one task if `in_one_task`.
StagePlan PlanStages(const PlanPtr& root, const StageOptions& options, bool in_one_task);

class StagePlanner {
 public:
  StagePlanner(const PlanPtr& root, const StageOptions& options)
      : root_(root), options_(options), estimator_(root) {}

  StagePlan Plan(bool in_one_task) &&;

 private:
  // A join above has no use for rows whose `column` is not among the keys of its other side. In one
  // process that reaches the scans as a run-time filter. It cannot cross to an earlier stage, so a
  // semi join drops those rows before they are sent.
  struct Reducer {
    size_t id = 0;
    ColumnId column;
    // All rows of the other side, and the key over them.
    PlanPtr rows;
    ExprPtr key;
    bool nulls_equal = false;
    double row_count = 0;
    double key_count = 0;
  };

  // What the nodes above want of a node.
  struct Requirements {
    ColumnSet columns;
    std::vector<Reducer> reducers;
  };

  // Expressions that are equal in every row.
  using EquivalenceClass = std::vector<ExprPtr>;

  // The top of a stage that has not been ended.
  struct OpenStage {
    PlanPtr plan;
    Site site = Site::kOneTask;
    // If there are any, each row is in the task that the hash of these chooses.
    std::vector<EquivalenceClass> keys;
    // Its rows are sorted or may never end, so it is not divided again.
    bool stays_whole = false;
    std::set<size_t> applied_reducers;

    // Its reducers are those that are worth applying and have not been.
    Requirements required;
    double rows = 1;

    OpenStage Under(const PlanPtr& node) const;
    double Bytes() const;
  };

  // planner.cc
  OpenStage Place(const PlanPtr& node, Requirements required);
  OpenStage PlaceNode(const PlanPtr& node, const Requirements& required);
  OpenStage PlaceInput(const PlanPtr& node, Requirements required);
  OpenStage PlaceRowByRow(const PlanPtr& node, const Requirements& required);
  OpenStage PlaceProject(const PlanPtr& node, const Requirements& required);
  OpenStage PlaceWindow(const PlanPtr& node, const Requirements& required);
  OpenStage PlaceSort(const PlanPtr& node, const Requirements& required);
  OpenStage PlaceLimit(const PlanPtr& node, const Requirements& required);
  OpenStage PlaceUnion(const PlanPtr& node);
  OpenStage PlaceCteScan(const plan::CteScan& scan);
  PlanPtr Undivided(const PlanPtr& node);

  // aggregates.cc
  OpenStage PlaceAggregate(const PlanPtr& node, const Requirements& required);

  // joins.cc
  OpenStage PlaceJoin(const PlanPtr& node, const Requirements& required);
  void AddReducers(const PlanPtr& node, OpenStage* right, std::vector<Reducer>* reducers);
  void BringTogether(const plan::Join& join, OpenStage* left, OpenStage* right);
  static std::vector<Reducer> ForJoinInput(const std::vector<Reducer>& reducers,
                                           const PlanNode& node, size_t side);

  // exchanges.cc
  // These end the stage if they have to, and open one that reads it.
  OpenStage OnWorkers(OpenStage open);
  OpenStage Stored(OpenStage open);
  OpenStage Gathered(OpenStage open);
  // It has all the rows in whichever task reads it.
  OpenStage Broadcast(OpenStage open);
  OpenStage Partitioned(OpenStage open, const std::vector<ExprPtr>& keys);
  // So that rows with equal keys are in one task.
  OpenStage Grouped(OpenStage open, const std::vector<ExprPtr>& keys);
  OpenStage EndStage(OpenStage open, const std::vector<ExprPtr>& keys);
  static OpenStage Reduced(OpenStage open);
  static bool IsGrouped(const OpenStage& open, const std::vector<ExprPtr>& keys);
  // For each of the open stage's keys, its position in `candidates`. Empty if one is missing.
  static std::vector<size_t> FindKeys(const OpenStage& open,
                                      const std::vector<ExprPtr>& candidates);
  static std::vector<EquivalenceClass> KeysAfter(const std::vector<EquivalenceClass>& keys,
                                                 const std::vector<Computed>& columns);
  static std::vector<Reducer> ReducersBefore(const std::vector<Reducer>& reducers,
                                             const std::vector<Computed>& columns);
  // Too little to be worth the work of several tasks.
  bool IsTiny(const OpenStage& open) const;

  PlanPtr root_;
  StageOptions options_;
  Estimator estimator_;
  std::vector<PlannedStage> stages_;
  std::map<CteId, PlanPtr> definitions_;
  std::map<CteId, OpenStage> stored_ctes_;
  size_t reducer_count_ = 0;
  double most_partitioned_bytes_ = 0;
};

}  // namespace bowstring
