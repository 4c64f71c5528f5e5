#include "distributed/dispatch.h"

#include <map>
#include <numeric>

#include <arrow/type.h>

#include "bowstring/secrets.h"
#include "common/identifier.h"
#include "distributed/restart.h"
#include "distributed/storage_settings.h"
#include "distributed/wire/rows.h"
#include "execution/executor.h"
#include "plan/plan_util.h"
#include "plan/table_source.h"

namespace bowstring {
namespace {

Fragment::Settings SettingsOf(const Dispatch& dispatch) {
  const SessionOptions& options = dispatch.query->options();
  // The default tells of the client's machine, and not of a worker's.
  const bool has_limit = options.memory_limit != SessionOptions::DefaultMemoryLimit();
  return {options.time_zone,
          options.batch_size,
          has_limit ? options.memory_limit : 0,
          options.force_spilling,
          options.timeout.count(),
          dispatch.source ? std::optional(MaskSecrets(*dispatch.source)) : std::nullopt};
}

Fragment::Series SeriesOf(const plan::Scan& scan, const SessionOptions& options) {
  const LogicalType type = LogicalType::Of(scan.table->schema()->field(0)->type());
  return {scan.source->arguments, scan.source->name.table != "range",
          HasTimeZone(type) ? type.zone() : options.time_zone};
}

Status TooLargeToSend(PlanPtr plan, int64_t limit) {
  while (!plan->Is<plan::Scan>()) plan = plan->input(0);
  const std::string& name = plan->As<plan::Scan>()->source->name.table;
  return Error(ErrorCode::kNotOnWorker, name.empty() ? "a table" : "table " + Quoted(name),
               " is only on the client, and is too large to send")
      .Detail("the query needs more than ", limit, " bytes of it")
      .Hint("write it to a Parquet file that every worker can reach")
      .ToStatus();
}

class StagePacker {
 public:
  StagePacker(const StagePlan& plan, const Dispatch& dispatch) : plan_(plan), dispatch_(dispatch) {}

  Result<Stage> Pack(const PlannedStage& planned) {
    Stage stage{.pieces = plan_.TasksOf(planned), .outputs = plan_.OutputsOf(planned)};
    if (planned.site == Site::kClient) {
      ASSIGN_OR_RETURN(stage.rows, RunOnClient(planned));
      return stage;
    }
    stage.is_repeatable = IsRepeatable(planned.plan);
    Fragment fragment{SettingsOf(dispatch_), stage.pieces, stage.outputs, planned.width,
                      planned.keys};
    if (&planned == &plan_.stages.back()) fragment.target = dispatch_.target;
    std::map<const Table*, size_t> tables;
    VisitPlan(planned.plan, [&](const PlanPtr& node) {
      const auto* scan = node->As<plan::Scan>();
      if (scan != nullptr && tables.emplace(scan->table.get(), tables.size()).second)
        fragment.tables.push_back(TableOf(*node, &stage.inputs));
    });
    fragment.settings.storage = StorageSettingsFor(fragment.tables, dispatch_.query->options());
    ASSIGN_OR_RETURN(stage.fragment,
                     EncodeFragment(dispatch_.version, fragment, planned.plan,
                                    [&](const plan::Scan& s) { return tables.at(s.table.get()); }));
    return stage;
  }

  // By the number of a fragment's files.
  const std::vector<std::shared_ptr<InferenceSample>>& samples() const { return samples_; }

 private:
  Result<std::shared_ptr<arrow::Buffer>> RunOnClient(const PlannedStage& planned) const {
    const int64_t limit = dispatch_.options.send_limit;
    const auto check_size = [&](size_t bytes) {
      return std::cmp_greater(bytes, limit) ? TooLargeToSend(planned.plan, limit) : Status::OK();
    };
    ASSIGN_OR_RETURN(const arrow::BufferVector rows,
                     EncodeRows(planned.plan, {.width = planned.width, .check_size = check_size},
                                *dispatch_.query));
    return rows[0];
  }

  Fragment::Table TableOf(const PlanNode& node, std::vector<Stage::Input>* inputs) {
    if (const Stage::Input* input = StageReadBy(node)) {
      inputs->push_back(*input);
      return Fragment::Input{inputs->size() - 1};
    }
    const plan::Scan& scan = *node.As<plan::Scan>();
    const TaskContext::Snapshot& versions = dispatch_.query->snapshot();
    const auto pinned = versions.find(scan.table.get());
    const OpenedFiles* files = (pinned != versions.end() ? pinned->second : scan.table)->files();
    if (files == nullptr) return SeriesOf(scan, dispatch_.query->options());
    if (files->lake) return *files->lake;
    samples_.push_back(files->inference_sample);
    return Fragment::Files{samples_.size() - 1, files->snapshot};
  }

  const StagePlan& plan_;
  const Dispatch& dispatch_;
  std::vector<std::shared_ptr<InferenceSample>> samples_;
};

Status RecordWrongGuess(const std::vector<std::shared_ptr<InferenceSample>>& tables,
                        std::string_view bytes) {
  return Guarded([&] {
    ASSIGN_OR_RETURN(const WrongGuessReport guess, DecodeWrongGuess(bytes));
    tables.at(guess.table)->Add(guess.chunk);
    return Error(ErrorCode::kWrongGuess, guess.message)
        .Detail(guess.detail)
        .Hint(guess.hint)
        .ToStatus();
  });
}

}  // namespace

Result<arrow::BufferVector> RunStages(const StagePlan& plan, const Dispatch& dispatch,
                                      const StageScheduler& scheduler) {
  StagePacker packer(plan, dispatch);
  StagedQuery staged;
  for (const PlannedStage& stage : plan.stages) {
    ASSIGN_OR_RETURN(staged.stages.emplace_back(), packer.Pack(stage));
  }
  staged.check_running = [query = dispatch.query] { return query->CheckRunning(); };
  ASSIGN_OR_RETURN(arrow::BufferVector outputs, scheduler(staged));
  if (const auto restart = FindRestartRequest({outputs}))
    return RecordWrongGuess(packer.samples(), *restart);
  if (std::ssize(outputs) == staged.stages.back().pieces &&
      std::ranges::count(outputs, nullptr) == 0)
    return outputs;
  return Error(ErrorCode::kExtensionFailed,
               "the scheduler did not give an output for each piece of the last stage")
      .ToStatus();
}

Result<std::shared_ptr<arrow::Table>> CollectOutputs(const arrow::BufferVector& outputs,
                                                     const std::shared_ptr<arrow::Schema>& schema,
                                                     const TaskContext& query) {
  ASSIGN_OR_RETURN(TablePtr rows, DecodeRows(outputs));
  std::vector<int> columns(schema->num_fields());
  std::iota(columns.begin(), columns.end(), 0);
  const plan::Scan scan{std::move(rows), std::make_shared<const TableSource>(),
                        WholeColumns(columns), SQLSchema::FromArrow(*schema).fields()};
  return CollectPlan(PlanNode::Make(scan), schema, query);
}

}  // namespace bowstring
