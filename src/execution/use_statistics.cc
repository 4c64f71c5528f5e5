#include "execution/use_statistics.h"

#include <algorithm>

#include "execution/collect.h"
#include "execution/scan.h"

namespace bowstring {
namespace {

struct StatisticOf {
  Statistic statistic;
  int column = 0;
};

std::optional<StatisticOf> AsStatistic(const BoundExpr& call, const PlanNode& scan) {
  const auto& aggregate = *call.As<expr::Aggregate>();
  const FunctionId id = aggregate.function->id;
  if (aggregate.distinct || aggregate.has_filter || !aggregate.order.empty() ||
      (id != FunctionId::kCount && id != FunctionId::kMin && id != FunctionId::kMax))
    return std::nullopt;
  if (call.args().empty()) return StatisticOf{Statistic::kRows};
  const auto* column = call.arg(0)->As<expr::Column>();
  if (call.args().size() > 1 || column == nullptr) return std::nullopt;
  const ColumnPath& path = scan.As<plan::Scan>()->columns[scan.schema().IndexOf(column->id)];
  if (!path.fields.empty()) return std::nullopt;
  if (id == FunctionId::kCount) return StatisticOf{Statistic::kCount, path.column};
  return StatisticOf{id == FunctionId::kMin ? Statistic::kMin : Statistic::kMax, path.column};
}

}  // namespace

Result<std::optional<Pipeline>> AggregateFromStatistics(const PlanNode& aggregate,
                                                        const TaskContext& query) {
  const plan::Aggregate& node = *aggregate.As<plan::Aggregate>();
  const PlanNode& input = *aggregate.input(0);
  if (!node.groups.empty() || node.set_index || !input.Is<plan::Scan>() ||
      !query.options().optimizer ||
      std::ranges::count(query.options().disabled_rules, "use_statistics") > 0)
    return std::nullopt;
  std::vector<StatisticOf> wanted;
  for (const Computed& call : node.aggregates) {
    const std::optional<StatisticOf> own = AsStatistic(*call.expr, input);
    if (!own) return std::nullopt;
    wanted.push_back(*own);
  }
  const Table& table = *ScannedVersion(*input.As<plan::Scan>(), query);
  Batch row{{}, 1};
  for (const auto& [statistic, column] : wanted) {
    ASSIGN_OR_RETURN(const std::optional<Value> value,
                     table.ExactStatistic(statistic, column, query));
    if (!value) return std::nullopt;
    row.columns.push_back(value->vector());
  }
  if (NodeProfile* profile = ScopedTimer::Current()) profile->note = "from statistics";
  return ReadStored({Block(std::move(row))}, aggregate.schema(), query);
}

}  // namespace bowstring
