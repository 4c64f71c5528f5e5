#include "distributed/task.h"

#include "common/collections.h"
#include "distributed/output.h"
#include "distributed/restart.h"
#include "distributed/storage_settings.h"
#include "distributed/wire/fragment.h"
#include "distributed/wire/rows.h"
#include "execution/executor.h"
#include "lake/lake_source.h"
#include "runtime/cancellation.h"
#include "tables/series.h"

namespace bowstring {
namespace {

// Threads, temporary files and access to files are the worker's own affair.
SessionOptions OptionsFor(SessionOptions options, const Fragment::Settings& settings) {
  options.time_zone = settings.time_zone;
  options.batch_size = settings.batch_size;
  AdoptStorageSettings(settings.storage, &options);
  options.force_spilling |= settings.force_spilling;
  if (options.timeout.count() == 0)
    options.timeout = std::chrono::milliseconds(settings.timeout_ms);
  if (settings.memory_limit > 0 &&
      (options.memory_limit == 0 || settings.memory_limit < options.memory_limit))
    options.memory_limit = settings.memory_limit;
  return options;
}

class TaskRunner {
 public:
  TaskRunner(const TaskHost& host, int piece, const std::vector<arrow::BufferVector>& inputs)
      : host_(host), piece_(piece), inputs_(inputs) {}

  Result<PieceResult> Run(std::string_view bytes) {
    ASSIGN_OR_RETURN(const DecodedFragment decoded,
                     DecodeFragment(host_.version, bytes, host_.functions,
                                    [&](const Fragment& fragment) { return Start(fragment); }));
    const Fragment& fragment = decoded.fragment;
    if (restart_) return PieceResult{RestartRequests(*restart_, fragment.outputs)};
    Result<arrow::BufferVector> outputs = Guarded([&] { return Produce(fragment, decoded.plan); });
    // What was read of a file that has changed meanwhile may be of either version, or of neither.
    for (const Fragment::Table& table : fragment.tables) {
      if (const auto* files = std::get_if<Fragment::Files>(&table))
        RETURN_IF_ERROR(FindAgain(files->snapshot, *query_));
    }
    if (outputs.ok()) return PieceResult{outputs.MoveValueUnsafe()};
    if (const std::optional<WrongGuessReport> guess =
            WrongGuessOf(Diagnostic::From(outputs.status()))) {
      ASSIGN_OR_RETURN(const std::string encoded, EncodeWrongGuess(*guess));
      return PieceResult{RestartRequests(encoded, fragment.outputs)};
    }
    const std::optional<std::string>& source = fragment.settings.source;
    return WithSource(outputs.status(), source ? std::make_shared<std::string>(*source) : nullptr);
  }

 private:
  struct SampledTable {
    size_t table;
    std::shared_ptr<InferenceSample> sample;
    // How many it started with.
    size_t known;
  };

  Result<std::vector<TablePtr>> Start(const Fragment& fragment) {
    if (piece_ < 0 || piece_ >= fragment.pieces)
      return Error(ErrorCode::kInvalidArgument, "the stage has no piece ", piece_).ToStatus();
    query_ = host_.start_query(OptionsFor(host_.options, fragment.settings));
    const CurrentQuery current(query_.get());
    const auto index = static_cast<uint64_t>(piece_);
    const TableSplit split{index, index + 1, static_cast<uint64_t>(fragment.pieces)};
    return TryMap(fragment.tables, [&](const Fragment::Table& table) {
      return std::visit([&](const auto& own) { return Open(own, split); }, table);
    });
  }

  Result<TablePtr> Open(const Fragment::Input& input, TableSplit) const {
    if (restart_) return DecodeRows({});
    if (input.index < inputs_.size()) return DecodeRows(inputs_[input.index]);
    return Error(ErrorCode::kInvalidArgument, "a piece is given too few inputs").ToStatus();
  }

  Result<TablePtr> Open(const Fragment::Files& files, TableSplit split) {
    sampled_.push_back(
        {files.number, std::make_shared<InferenceSample>(), files.snapshot.extra_sample.size()});
    return OpenSplit(files.snapshot, split, sampled_.back().sample, *query_);
  }

  Result<TablePtr> Open(const LakeVersion& lake, TableSplit split) const {
    return OpenLakeSplit(lake, split, *query_);
  }

  static Result<TablePtr> Open(const Fragment::Series& series, TableSplit split) {
    ASSIGN_OR_RETURN(TablePtr table,
                     MakeSeriesTable(series.arguments, series.includes_stop, {series.time_zone}));
    return SplitOf(std::move(table), split);
  }

  Result<arrow::BufferVector> Produce(const Fragment& fragment, const PlanPtr& plan) const {
    if (!fragment.target) {
      return EncodeRows(
          plan, {fragment.width, fragment.keys, static_cast<size_t>(fragment.outputs)}, *query_);
    }
    // A reader cancels its query when it is dropped.
    const auto rows =
        StreamPlan(plan, fragment.target->schema, host_.start_query(query_->options()), nullptr);
    ASSIGN_OR_RETURN(auto receipt,
                     WriteAttempt(*fragment.target, FileAccess(host_.options), rows.get()));
    return arrow::BufferVector{std::move(receipt)};
  }

  std::optional<WrongGuessReport> WrongGuessOf(const Diagnostic& failure) const {
    if (failure.code != ErrorCode::kWrongGuess) return std::nullopt;
    for (const SampledTable& sampled : sampled_) {
      const std::vector<Chunk> all = sampled.sample->All();
      if (all.size() == sampled.known) continue;
      return WrongGuessReport{sampled.table, all[sampled.known], failure.message, failure.detail,
                              failure.hint};
    }
    return std::nullopt;
  }

  const TaskHost& host_;
  int piece_;
  const std::vector<arrow::BufferVector>& inputs_;
  std::optional<std::string_view> restart_ = FindRestartRequest(inputs_);
  std::shared_ptr<TaskContext> query_;
  std::vector<SampledTable> sampled_;
};

}  // namespace

Result<PieceResult> RunFragment(const TaskHost& host, std::string_view fragment, int piece,
                                const std::vector<arrow::BufferVector>& inputs) {
  return TaskRunner(host, piece, inputs).Run(fragment);
}

}  // namespace bowstring
