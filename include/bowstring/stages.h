/// \file
/// \brief One query in many processes. bowstring cuts the plan into stages and runs their pieces;
/// a scheduler of the program's choice places the pieces, moves their bytes and retries them.
///
///     auto in_this_process = [&](const StagedQuery& query) -> arrow::Result<arrow::BufferVector> {
///       ... for each stage and piece: RunPiece(worker, stage.fragment, piece, inputs) ...
///     };
///     ARROW_ASSIGN_OR_RAISE(auto table, CollectInStages(frame, {.workers = 4}, in_this_process));
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowstring/export.h"
#include "bowstring/file_options.h"

namespace bowstring {

class DataFrame;
class SessionContext;

/// \brief What the planner knows of the cluster. No answer depends on it.
struct StageOptions {
  int workers = 1;
  /// The pieces of each stage that is split. 0 means one for each worker, or several if the
  /// estimates call for that.
  int pieces = 0;
  /// A join's input that is estimated to have more bytes is partitioned if it can be.
  int64_t broadcast_limit = int64_t{256} << 20;
  /// The most bytes that are sent of a table that only the planning process has.
  int64_t send_limit = int64_t{128} << 20;
};

/// \brief A part of a plan. Each of its pieces turns some outputs of earlier stages into its own.
struct Stage {
  /// \brief Which outputs of an earlier stage piece `i` is given, in order of piece.
  enum class Read : uint8_t {
    kAll,        ///< Every output of every piece.
    kPartition,  ///< Output `i` of every piece.
    kPiece,      ///< The only output of piece `i`, if there is such a piece.
  };
  struct Input {
    int stage = 0;
    Read read = Read::kAll;
  };

  /// For `RunPiece`. Empty if the stage has `rows`.
  std::string fragment;
  /// The one output of a stage that has been run already, as its table is in this process only.
  std::shared_ptr<arrow::Buffer> rows;
  std::vector<Input> inputs;
  int pieces = 1;
  /// Of each piece.
  int outputs = 1;
  /// Whether a piece gives the same rows each time. If not, all that went into the result must
  /// have come from one run of each piece, or the query has to be run from its start.
  bool is_repeatable = true;
};

/// \brief A query as a scheduler gets it.
struct StagedQuery {
  /// Each reads only those before it.
  std::vector<Stage> stages;
  /// Fails once the query is interrupted or out of time. Call it now and then, on any thread.
  std::function<arrow::Status()> check_running;
};

/// \brief Runs all stages, and gives the output of each piece of the last, in order. When it fails,
/// it first stops the pieces that are running. It is called again if the query starts over.
using StageScheduler = std::function<arrow::Result<arrow::BufferVector>(const StagedQuery&)>;

/// \brief What `DataFrame::Collect` gives.
BOWSTRING_API arrow::Result<std::shared_ptr<arrow::Table>> CollectInStages(
    const DataFrame& frame, const StageOptions& options, const StageScheduler& scheduler);

/// \brief `DataFrame::WriteFile`, by the workers. A path that has a format's extension becomes one
/// file, and any other a folder of a file for each piece. However often a piece has run, its rows
/// are there once, and after a failure the target is as it was.
BOWSTRING_API arrow::Status WriteInStages(const DataFrame& frame, const std::string& path,
                                          const FileOptions& file_options,
                                          const StageOptions& options,
                                          const StageScheduler& scheduler);

/// \brief The stages and their plans, as text. Runs nothing.
BOWSTRING_API arrow::Result<std::string> ExplainStages(const DataFrame& frame,
                                                       const StageOptions& options);

struct PieceResult {
  /// To be passed on as they are, whatever they hold.
  arrow::BufferVector outputs;
};

/// \brief Run one piece of a stage, with the threads, the memory, the functions and the stop token
/// of `worker`. `inputs` has the buffers for each of the stage's.
///
/// Fails with `version_mismatch` for a fragment of another version of bowstring, and with
/// `not_on_worker` for a function or a file that is not here. Fragments and inputs are trusted.
BOWSTRING_API arrow::Result<PieceResult> RunPiece(const SessionContext& worker,
                                                  std::string_view fragment, int piece,
                                                  const std::vector<arrow::BufferVector>& inputs);

}  // namespace bowstring
