#include "execution/plan_runner.h"

#include "common/collections.h"
#include "execution/aggregate/aggregate.h"
#include "execution/aggregate/seen_rows.h"
#include "execution/join/join.h"
#include "execution/limit.h"
#include "execution/sort/sort.h"
#include "execution/unnest.h"
#include "execution/window/window.h"
#include "plan/plan_util.h"
#include "runtime/cancellation.h"
#include "runtime/recursion.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Tests = std::vector<RuntimeFilter>;

// The tests of computed columns that are no more than a column of the input.
Tests ThroughColumns(const Tests& tests, const std::vector<Computed>& columns) {
  Tests below;
  for (const RuntimeFilter& test : tests) {
    for (const Computed& column : columns) {
      const auto* source = column.expr->As<expr::Column>();
      if (source != nullptr && column.field.id() == test.column)
        below.push_back({source->id, test.test});
    }
  }
  return below;
}

// The tests that can drop rows of one input of a join: its own, and those of keys that it equals.
Tests ForJoinInput(const Tests& tests, const PlanNode& node, size_t side) {
  const plan::Join& join = *node.As<plan::Join>();
  const auto is_padded = [&](size_t which) {
    return which == 0 ? join.pads_left() : join.pads_right();
  };
  const auto is_of = [&](const RuntimeFilter& test, size_t which) {
    return node.input(which)->schema().IndexOf(test.column) >= 0;
  };
  using Kind = plan::Join::Kind;
  const bool needs_match =
      join.kind == Kind::kInner || join.kind == Kind::kSemi || join.kind == Kind::kRightSemi;
  Tests passed;
  for (const RuntimeFilter& test : tests) {
    if (is_of(test, side) && !is_padded(side)) passed.push_back(test);
    if (is_of(test, side) || !needs_match) continue;
    for (const plan::JoinKey& key : join.keys) {
      const auto* own = (side == 0 ? key.left : key.right)->As<expr::Column>();
      const auto* other = (side == 0 ? key.right : key.left)->As<expr::Column>();
      if (own != nullptr && other != nullptr && other->id == test.column)
        passed.push_back({own->id, test.test});
    }
  }
  return passed;
}

}  // namespace

Result<Pipeline> PlanRunner::OpenAll(const PlanPtr& node, Tests tests) {
  RowRequest request{.tests = std::move(tests)};
  for (const SQLField& field : node->schema().fields()) request.columns.insert(field.id());
  ASSIGN_OR_RETURN(Pipeline pipeline, Open(node, std::move(request)));
  pipeline.Keep(node->schema().fields());
  return pipeline;
}

Result<Pipeline> PlanRunner::Open(const PlanPtr& node, RowRequest request) {
  CheckStackDepth();
  std::erase_if(request.columns, [&](ColumnId id) { return node->schema().IndexOf(id) < 0; });
  if (!node->Is<plan::Scan>() && !node->Is<plan::Project>()) request.limit.reset();
  // A test that is applied only now and then leaves partial groups, which nothing may fail on.
  if (!node->Is<plan::Filter>() || !node->input(0)->Is<plan::Scan>()) {
    ForEachExpr(*node, [&](const ExprPtr& e) {
      if (e->can_fail()) request.tests.clear();
    });
  }
  NodeProfile* const profile = ProfileOf(node);
  const ScopedTimer timer(profile);
  ASSIGN_OR_RETURN(Pipeline pipeline, OpenNode(node, request));
  if (profile == nullptr || node->Is<plan::Scan>()) return pipeline;
  pipeline.Add(
      [profile](Emit next) -> Emit {
        return [profile, next = std::move(next)](Batch batch) {
          profile->rows += static_cast<int64_t>(batch.size);
          return next(std::move(batch));
        };
      },
      pipeline.schema());
  return pipeline;
}

// The only input, with the columns that the node's expressions use as well.
Result<Pipeline> PlanRunner::OpenInput(const PlanPtr& node, RowRequest request) {
  ForEachExpr(*node, [&](const ExprPtr& e) { CollectColumns(e, &request.columns); });
  return Open(node->input(0), std::move(request));
}

Pipeline PlanRunner::NoRows(const PlanPtr& node) const {
  return {MakeSource(query_, 0, nullptr), node->schema()};
}

Result<Pipeline> PlanRunner::OpenNode(const PlanPtr& node, const RowRequest& request) {
  return std::visit<Result<Pipeline>>(
      Overloaded{
          [&](const plan::Scan& scan) {
            return OpenScan(scan, nullptr, request, query_, ProfileOf(node));
          },
          [&](const plan::Values&) { return OpenValues(node); },
          [&](const plan::Filter& filter) -> Result<Pipeline> {
            if (const auto* scan = node->input(0)->As<plan::Scan>()) {
              return OpenScan(*scan, filter.predicate, request, query_, ProfileOf(node->input(0)));
            }
            ASSIGN_OR_RETURN(Pipeline input, OpenInput(node, request));
            AddFilter(&input, filter.predicate, {request.columns});
            return input;
          },
          [&](const plan::Project& project) -> Result<Pipeline> {
            ASSIGN_OR_RETURN(
                Pipeline input,
                OpenInput(node, {.tests = ThroughColumns(request.tests, project.columns),
                                 .limit = request.limit}));
            input.Project(project.columns);
            return input;
          },
          [&](const plan::Join&) { return OpenJoin(node, request); },
          [&](const plan::Aggregate& aggregate) -> Result<Pipeline> {
            const Tests tests =
                aggregate.set_index ? Tests() : ThroughColumns(request.tests, aggregate.groups);
            ASSIGN_OR_RETURN(Pipeline input, OpenInput(node, {.tests = tests}));
            return RunAggregate(node, std::move(input), query_);
          },
          [&](const plan::Window&) -> Result<Pipeline> {
            ASSIGN_OR_RETURN(Pipeline input, OpenInput(node, {request.columns}));
            return RunWindow(node, std::move(input), request.Among(node->input(0)->schema()),
                             query_);
          },
          [&](const plan::Sort&) { return OpenSort(node, request); },
          [&](const plan::Limit& limit) -> Result<Pipeline> {
            if (limit.count == 0) return NoRows(node);
            RowRequest below{request.columns};
            if (limit.count) below.limit = *limit.count + limit.offset;
            ASSIGN_OR_RETURN(Pipeline input, OpenInput(node, std::move(below)));
            return RunLimit(std::move(input), limit, query_);
          },
          [&](const plan::SetOperation&) { return OpenUnion(node, request); },
          [&](const plan::Unnest& unnest) -> Result<Pipeline> {
            ASSIGN_OR_RETURN(Pipeline input, OpenInput(node, {request.columns}));
            AddUnnest(&input, unnest, request.Among(node->input(0)->schema()), query_);
            return input;
          },
          [&](const plan::With&) { return OpenWith(node, request); },
          [&](const plan::RecursiveCte&) { return OpenRecursive(node); },
          [&](const plan::CteScan& scan) { return OpenCteScan(scan, request); },
          [](const auto&) {
            return Error(ErrorCode::kInternal, "the plan has not been lowered").ToStatus();
          },
      },
      node->payload());
}

Result<Pipeline> PlanRunner::OpenValues(const PlanPtr& node) {
  std::vector<Batch> batches;
  for (const std::vector<ExprPtr>& row : node->As<plan::Values>()->rows) {
    CheckCancelled();
    ASSIGN_OR_RETURN(batches.emplace_back(), Evaluator(row, {}).Evaluate({{}, 1}));
  }
  ASSIGN_OR_RETURN(Batch rows, ConcatenateBatches(std::move(batches), node->schema()));
  return ReadStored({Block(std::move(rows))}, node->schema(), query_);
}

Result<Pipeline> PlanRunner::OpenJoin(const PlanPtr& node, const RowRequest& request) {
  const auto open = [&](size_t side, RowRequest below) {
    Extend(&below.tests, ForJoinInput(request.tests, *node, side));
    return Open(node->input(side), std::move(below));
  };
  return RunJoin(*node, request, open, query_);
}

Result<Pipeline> PlanRunner::OpenSort(const PlanPtr& node, const RowRequest& request) {
  const plan::Sort& sort = *node->As<plan::Sort>();
  RowRequest below = request;
  std::shared_ptr<TopNThreshold> threshold;
  if (sort.limit) {
    threshold = std::make_shared<TopNThreshold>(sort.keys[0]);
    below.tests.clear();
    if (const auto* key = sort.keys[0].expr->As<expr::Column>())
      below.tests.push_back({key->id, threshold});
  }
  ASSIGN_OR_RETURN(Pipeline input, OpenInput(node, below));
  return RunSort(sort, std::move(input), request.Among(node->schema()), threshold.get(), query_);
}

// One input at a time holds memory. The copy of this runner keeps the CTEs that they may read.
Pipeline PlanRunner::OpenUnion(const PlanPtr& node, const RowRequest& request) const {
  return Pipeline::Of(
      [runner = *this, node, tests = request.tests,
       next = size_t{0}]() mutable -> Result<std::optional<Pipeline>> {
        if (next == node->inputs().size()) return std::nullopt;
        const PlanPtr& input = node->input(next++);
        return runner.OpenAll(input, Map(tests, [&](const RuntimeFilter& test) {
                                const int column = node->schema().IndexOf(test.column);
                                return RuntimeFilter{input->schema().field(column).id(), test.test};
                              }));
      },
      node->schema());
}

Result<Pipeline> PlanRunner::OpenWith(const PlanPtr& node, const RowRequest& request) {
  const CteId id = node->As<plan::With>()->id;
  ASSIGN_OR_RETURN(Pipeline definition, OpenAll(node->input(0)));
  const MemoryPtr memory = MakeMemory(query_, "CTE");
  ASSIGN_OR_RETURN(Blocks rows, StoreRows(std::move(definition), memory));
  RETURN_IF_ERROR(SpillIfMostlyOnDisk(&rows, memory));
  ctes_[id] = std::make_shared<const CteRows>(std::move(rows), node->input(0)->schema());
  Result<Pipeline> body = Open(node->input(1), request);
  ctes_.erase(id);
  return body;
}

Result<Pipeline> PlanRunner::OpenCteScan(const plan::CteScan& scan, const RowRequest& request) {
  const CteRows& cte = *ctes_.at(scan.id);
  Pipeline pipeline = ReadStored(cte.rows, cte.schema, query_);
  std::vector<Computed> columns;
  for (size_t i = 0; i < scan.fields.size(); ++i)
    columns.push_back({scan.fields[i], MakeColumn(scan.fields[i].WithId(scan.sources[i]))});
  pipeline.Project(columns);
  if (!request.tests.empty()) AddFilter(&pipeline, nullptr, request);
  return pipeline;
}

// A round runs only when its rows are asked for, so a LIMIT ends an endless recursion.
Pipeline PlanRunner::OpenRecursive(const PlanPtr& node) const {
  const plan::RecursiveCte& cte = *node->As<plan::RecursiveCte>();
  const MemoryPtr memory = MakeMemory(query_, "recursive CTE");
  const auto seen = cte.all ? nullptr : std::make_shared<SeenRows>(node->schema(), memory->Fresh());
  return Pipeline::Of(
      [runner = *this, node, id = cte.id, memory, seen,
       input = size_t{0}]() mutable -> Result<std::optional<Pipeline>> {
        ASSIGN_OR_RETURN(Pipeline round, runner.OpenAll(node->input(std::exchange(input, 1))));
        ASSIGN_OR_RETURN(Blocks rows, seen ? seen->AddNew(std::move(round))
                                           : StoreRows(std::move(round), memory));
        if (rows.empty()) return std::nullopt;
        runner.ctes_[id] = std::make_shared<const CteRows>(rows, node->schema());
        return ReadStored(std::move(rows), node->schema(), runner.query_);
      },
      node->schema());
}

}  // namespace bowstring
