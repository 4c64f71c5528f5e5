#include "bowstring/stages.h"

#include <filesystem>

#include <arrow/table.h>

#include "api/frame_state.h"
#include "bowstring/version.h"
#include "distributed/dispatch.h"
#include "distributed/output.h"
#include "distributed/planner/planner.h"
#include "distributed/task.h"
#include "io/paths.h"
#include "statements/run_query.h"

namespace bowstring {
namespace {

Status CheckOptions(const StageOptions& options) {
  constexpr int kMostPieces = 65'536;
  if (options.workers < 1 || options.workers > kMostPieces || options.pieces < 0 ||
      options.pieces > kMostPieces) {
    return Error(ErrorCode::kInvalidArgument, "workers and pieces must be between 1 and ",
                 kMostPieces)
        .ToStatus();
  }
  if (options.broadcast_limit < 0 || options.send_limit < 0)
    return Error(ErrorCode::kInvalidArgument, "a limit cannot be negative").ToStatus();
  return Status::OK();
}

Dispatch DispatchOf(const FrameState& frame, const OptimizedQuery& query,
                    const StageOptions& options) {
  return {Version(), query.task, frame.source, options};
}

}  // namespace

Result<std::shared_ptr<arrow::Table>> CollectInStages(const DataFrame& frame,
                                                      const StageOptions& options,
                                                      const StageScheduler& scheduler) {
  RETURN_IF_ERROR(CheckOptions(options));
  const FrameState& state = PrivateAccess::StateOf(frame);
  return state.Run(
      [&](Attempt* attempt, const Relation& relation) -> Result<std::shared_ptr<arrow::Table>> {
        ASSIGN_OR_RETURN(const OptimizedQuery query, OptimizeQuery(attempt, relation));
        ASSIGN_OR_RETURN(const auto schema, ResultSchema(attempt->session(), relation));
        const StagePlan plan = PlanStages(query.plan, options, false);
        ASSIGN_OR_RETURN(const auto outputs,
                         RunStages(plan, DispatchOf(state, query, options), scheduler));
        return CollectOutputs(outputs, schema, *query.task);
      });
}

Status WriteInStages(const DataFrame& frame, const std::string& path,
                     const FileOptions& file_options, const StageOptions& options,
                     const StageScheduler& scheduler) {
  RETURN_IF_ERROR(CheckOptions(options));
  const FrameState& state = PrivateAccess::StateOf(frame);
  RETURN_IF_ERROR(state.CheckHasResult());
  return state.Run([&](Attempt* attempt, const Relation& relation) {
    ASSIGN_OR_RETURN(const OptimizedQuery query, OptimizeQuery(attempt, relation));
    ASSIGN_OR_RETURN(const auto schema, ResultSchema(attempt->session(), relation));
    const FileAccess access(query.task->options());
    ASSIGN_OR_RETURN(const FileWriter writer,
                     FileWriter::Make(path, std::nullopt, file_options, access));
    // An object store cannot rename the files of the tasks that count into place.
    if (IsUrl(path)) {
      ASSIGN_OR_RETURN(const auto outputs, RunStages(PlanStages(query.plan, options, false),
                                                     DispatchOf(state, query, options), scheduler));
      ASSIGN_OR_RETURN(const auto table, CollectOutputs(outputs, schema, *query.task));
      arrow::TableBatchReader rows(table);
      return writer.Write(&rows);
    }
    const StagePlan plan = PlanStages(query.plan, options, WritesOneFile(writer));
    // The name tells the format and the compression.
    const std::string name = "rows" + std::filesystem::path(path).stem().extension().string() +
                             std::filesystem::path(path).extension().string();
    return WriteByPieces(writer, schema, [&](const std::string& folder, const auto& stored) {
      Dispatch dispatch = DispatchOf(state, query, options);
      dispatch.target = {folder, name, file_options, schema, stored};
      return RunStages(plan, dispatch, scheduler);
    });
  });
}

Result<std::string> ExplainStages(const DataFrame& frame, const StageOptions& options) {
  RETURN_IF_ERROR(CheckOptions(options));
  return PrivateAccess::StateOf(frame).Run(
      [&](Attempt* attempt, const Relation& relation) -> Result<std::string> {
        ASSIGN_OR_RETURN(const OptimizedQuery query, OptimizeQuery(attempt, relation));
        return PrintStages(PlanStages(query.plan, options, false));
      });
}

Result<PieceResult> RunPiece(const SessionContext& worker, std::string_view fragment, int piece,
                             const std::vector<arrow::BufferVector>& inputs) {
  return Guarded([&]() -> Result<PieceResult> {
    const Session& session = PrivateAccess::SessionOf(worker);
    ASSIGN_OR_RETURN(SessionOptions options, session.CheckedOptions());
    const TaskHost host{Version(), std::move(options), session.MakeEnvironment().context,
                        [&](const SessionOptions& own) { return session.StartTask(own); }};
    return RunFragment(host, fragment, piece, inputs);
  });
}

}  // namespace bowstring
