#include "support/stages.h"

#include "common/collections.h"

namespace bowstring {
namespace {

// By piece, and then by output.
using Outputs = std::vector<arrow::BufferVector>;

arrow::BufferVector Read(const Outputs& stage, Stage::Read read, int piece) {
  arrow::BufferVector buffers;
  for (int i = 0; i < std::ssize(stage); ++i) {
    if (read == Stage::Read::kPartition) {
      buffers.push_back(stage[i].at(piece));
    } else if (read == Stage::Read::kAll || i == piece) {
      Extend(&buffers, stage[i]);
    }
  }
  return buffers;
}

}  // namespace

StageScheduler OneAfterAnother(const SessionContext& worker) {
  return [worker](const StagedQuery& query) -> Result<arrow::BufferVector> {
    std::vector<Outputs> done;
    for (const Stage& stage : query.stages) {
      Outputs outputs;
      if (stage.rows != nullptr) outputs.push_back({stage.rows});
      for (int piece = 0; stage.rows == nullptr && piece < stage.pieces; ++piece) {
        RETURN_IF_ERROR(query.check_running());
        const auto inputs = Map(stage.inputs, [&](const Stage::Input& input) {
          return Read(done.at(input.stage), input.read, piece);
        });
        ASSIGN_OR_RETURN(PieceResult result, RunPiece(worker, stage.fragment, piece, inputs));
        outputs.push_back(std::move(result.outputs));
      }
      done.push_back(std::move(outputs));
    }
    return Read(done.back(), Stage::Read::kAll, 0);
  };
}

}  // namespace bowstring
