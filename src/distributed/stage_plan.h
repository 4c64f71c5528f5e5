// A plan that is cut into stages.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bowstring/stages.h"
#include "plan/plan_node.h"
#include "plan/table.h"

namespace bowstring {

// Where a plan's rows are made.
enum class Site : uint8_t {
  kClient,
  kOnePiece,
  // Each piece has some of the rows. Their order, if they have one, runs from piece to piece.
  kAllPieces,
};

struct PlannedStage {
  // The output is its first `width` columns.
  PlanPtr plan;
  size_t width = 0;
  // The columns whose hash chooses a row's output. Without any, there is one output.
  std::vector<size_t> keys;
  Site site = Site::kOnePiece;
};

struct StagePlan {
  std::vector<PlannedStage> stages;
  int pieces = 1;

  int PiecesOf(const PlannedStage& stage) const {
    return stage.site == Site::kAllPieces ? pieces : 1;
  }
  int OutputsOf(const PlannedStage& stage) const { return stage.keys.empty() ? 1 : pieces; }
};

// A scan of an earlier stage, in which fields[i] is the column columns[i] of its output.
PlanPtr ScanStage(Stage::Input input, std::vector<int> columns, std::vector<SQLField> fields);
// Null for any other node.
const Stage::Input* StageReadBy(const PlanNode& node);

// Whether any process can make the scan's table of what the plan says about it.
bool IsSeries(const plan::Scan& scan);

// Whether the same inputs, in whatever order, always give the same rows.
bool IsRepeatable(const PlanPtr& plan);

std::string PrintStages(const StagePlan& plan);

}  // namespace bowstring
