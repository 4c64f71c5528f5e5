// Cuts an optimized plan into stages.
//
// It walks down the plan and builds stages on the way up. A node joins the open stage of its input
// if the rows that it must see together are together already; otherwise that stage is ended.
#pragma once

#include <map>
#include <set>

#include "distributed/stage_plan.h"
#include "optimizer/estimator.h"
#include "plan/plan_util.h"

namespace bowstring {

// The last stage has the plan's columns, and has one piece if `in_one_piece`.
StagePlan PlanStages(const PlanPtr& root, const StageOptions& options, bool in_one_piece);

class StagePlanner {
 public:
  StagePlanner(const PlanPtr& root, const StageOptions& options)
      : root_(root), options_(options), estimator_(root) {}

  StagePlan Plan(bool in_one_piece) &&;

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
  struct Wanted {
    ColumnSet columns;
    std::vector<Reducer> reducers;
  };

  // Expressions that are equal in every row.
  using Alike = std::vector<ExprPtr>;

  // The top of a stage that has not been ended.
  struct Open {
    PlanPtr plan;
    Site site = Site::kOnePiece;
    // If there are any, each row is in the piece that the hash of these chooses.
    std::vector<Alike> keys;
    // Its rows are sorted or may never end, so it is not divided again.
    bool stays_whole = false;
    std::set<size_t> applied_reducers;

    // Its reducers are those that are worth applying and have not been.
    Wanted wanted;
    double rows = 1;

    Open Under(const PlanPtr& node) const;
    double Bytes() const;
  };

  // planner.cc
  Open Place(const PlanPtr& node, Wanted wanted);
  Open PlaceNode(const PlanPtr& node, const Wanted& wanted);
  Open PlaceInput(const PlanPtr& node, Wanted wanted);
  Open PlaceRowByRow(const PlanPtr& node, const Wanted& wanted);
  Open PlaceProject(const PlanPtr& node, const Wanted& wanted);
  Open PlaceWindow(const PlanPtr& node, const Wanted& wanted);
  Open PlaceSort(const PlanPtr& node, const Wanted& wanted);
  Open PlaceLimit(const PlanPtr& node, const Wanted& wanted);
  Open PlaceUnion(const PlanPtr& node);
  Open PlaceCteScan(const plan::CteScan& scan);
  PlanPtr Undivided(const PlanPtr& node);

  // aggregates.cc
  Open PlaceAggregate(const PlanPtr& node, const Wanted& wanted);

  // joins.cc
  Open PlaceJoin(const PlanPtr& node, const Wanted& wanted);
  void AddReducers(const PlanPtr& node, Open* right, std::vector<Reducer>* reducers);
  void BringTogether(const plan::Join& join, Open* left, Open* right);
  static std::vector<Reducer> ForJoinInput(const std::vector<Reducer>& reducers,
                                           const PlanNode& node, size_t side);

  // exchanges.cc
  // These end the stage if they have to, and open one that reads it.
  Open OnWorkers(Open open);
  Open Stored(Open open);
  Open Gathered(Open open);
  // It has all the rows in whichever piece reads it.
  Open Broadcast(Open open);
  Open Partitioned(Open open, const std::vector<ExprPtr>& keys);
  // So that rows with equal keys are in one piece.
  Open Grouped(Open open, const std::vector<ExprPtr>& keys);
  Open End(Open open, const std::vector<ExprPtr>& keys);
  static Open Reduced(Open open);
  static bool IsGrouped(const Open& open, const std::vector<ExprPtr>& keys);
  // For each of the open stage's keys, its position in `candidates`. Empty if one is missing.
  static std::vector<size_t> FindKeys(const Open& open, const std::vector<ExprPtr>& candidates);
  static std::vector<Alike> KeysAfter(const std::vector<Alike>& keys,
                                      const std::vector<Computed>& columns);
  static std::vector<Reducer> ReducersBefore(const std::vector<Reducer>& reducers,
                                             const std::vector<Computed>& columns);
  // Too little to be worth the work of several pieces.
  bool IsTiny(const Open& open) const;

  PlanPtr root_;
  StageOptions options_;
  Estimator estimator_;
  std::vector<PlannedStage> stages_;
  std::map<CteId, PlanPtr> definitions_;
  std::map<CteId, Open> stored_ctes_;
  size_t reducer_count_ = 0;
  double most_partitioned_bytes_ = 0;
};

}  // namespace bowstring
