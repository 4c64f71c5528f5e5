#include "bowstring/stages.h"

#include <filesystem>

#include "api/frame_factory.h"
#include "bowstring/version.h"
#include "distributed/dispatch.h"
#include "distributed/output.h"
#include "distributed/planner/planner.h"
#include "distributed/task.h"

namespace bowstring {
namespace {

using Runnable = FrameFactory::Runnable;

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

Dispatch DispatchOf(const Runnable& run, const StageOptions& options) {
  return {Version(), run.prepared.query, run.source, options};
}

}  // namespace

Result<std::shared_ptr<arrow::Table>> CollectInStages(const DataFrame& frame,
                                                      const StageOptions& options,
                                                      const StageScheduler& scheduler) {
  RETURN_IF_ERROR(CheckOptions(options));
  std::shared_ptr<arrow::Table> table;
  RETURN_IF_ERROR(FrameFactory::Run(frame, [&](const Runnable& run) {
    RETURN_IF_ERROR(run.schema.status());
    const StagePlan plan = PlanStages(run.prepared.plan, options, false);
    ASSIGN_OR_RETURN(const auto outputs, RunStages(plan, DispatchOf(run, options), scheduler));
    return CollectOutputs(outputs, *run.schema, *run.prepared.query).Value(&table);
  }));
  return table;
}

Status WriteInStages(const DataFrame& frame, const std::string& path,
                     const FileOptions& file_options, const StageOptions& options,
                     const StageScheduler& scheduler) {
  RETURN_IF_ERROR(CheckOptions(options));
  RETURN_IF_ERROR(frame.status());
  if (!frame.has_result())
    return Error(ErrorCode::kInvalidArgument, "the statement has no result to write").ToStatus();
  return FrameFactory::Run(frame, [&](const Runnable& run) {
    RETURN_IF_ERROR(run.schema.status());
    const FileAccess access(run.prepared.query->options());
    ASSIGN_OR_RETURN(const FileWriter writer,
                     FileWriter::Make(path, std::nullopt, file_options, access));
    const StagePlan plan = PlanStages(run.prepared.plan, options, WritesOneFile(writer));
    // The name tells the format and the compression.
    const std::string name = "rows" + std::filesystem::path(path).stem().extension().string() +
                             std::filesystem::path(path).extension().string();
    return WriteByPieces(writer, [&](const std::string& folder) {
      Dispatch dispatch = DispatchOf(run, options);
      dispatch.target = {folder, name, file_options, *run.schema};
      return RunStages(plan, dispatch, scheduler);
    });
  });
}

Result<std::string> ExplainStages(const DataFrame& frame, const StageOptions& options) {
  RETURN_IF_ERROR(CheckOptions(options));
  std::string text;
  RETURN_IF_ERROR(FrameFactory::Run(frame, [&](const Runnable& run) {
    text = PrintStages(PlanStages(run.prepared.plan, options, false));
    return Status::OK();
  }));
  return text;
}

Result<PieceResult> RunPiece(const SessionContext& worker, std::string_view fragment, int piece,
                             const std::vector<arrow::BufferVector>& inputs) {
  return Guarded([&]() -> Result<PieceResult> {
    const Session& session = FrameFactory::SessionOf(worker);
    ASSIGN_OR_RETURN(SessionOptions options, session.CheckedOptions());
    const TaskHost host{Version(), std::move(options), session.MakeEnvironment().context,
                        [&](const SessionOptions& own) { return session.StartQuery(own); }};
    return RunFragment(host, fragment, piece, inputs);
  });
}

}  // namespace bowstring
