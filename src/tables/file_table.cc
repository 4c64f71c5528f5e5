#include "tables/file_table.h"

#include <atomic>
#include <numeric>

#include "io/background_task.h"
#include "io/paths.h"
#include "tables/pandas_periods.h"

namespace bowstring {

bool FileTable::Definition::is_remote() const {
  return !file_names.empty() && IsUrl(file_names[0]);
}

std::vector<int> FileTable::Definition::MatchColumns(const arrow::Schema& file) const {
  UnionByName columns;
  columns.Add(arrow::Schema(stored).field_names());
  const std::vector<size_t> numbers = columns.Add(file.field_names());
  std::vector<int> matches(stored.size(), -1);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] < matches.size()) matches[numbers[i]] = static_cast<int>(i);
  }
  return matches;
}

FileTable::FileTable(Definition definition) : definition_(std::move(definition)) {
  arrow::FieldVector fields = definition_.stored;
  for (const FileColumn& column : definition_.constant) fields.push_back(column.field);
  schema_ = arrow::schema(std::move(fields));
}

std::optional<size_t> FileTable::CountRows() const {
  const std::vector<size_t>& counts = definition_.file_set.row_counts;
  if (counts.empty()) return std::nullopt;
  return std::accumulate(counts.begin(), counts.end(), size_t{0});
}

// From the first file and the last.
ColumnStatistics FileTable::Statistics(int column) const {
  const size_t files = definition_.file_names.size();
  if (std::cmp_greater_equal(column, definition_.stored.size())) return {.distinct_count = files};
  std::vector<ColumnStatistics> ends;
  for (const size_t file : {size_t{0}, files - 1}) {
    const TablePtr table = definition_.file_set.open(file).ValueOr(nullptr);
    const int match = table ? definition_.MatchColumns(*table->schema())[column] : -1;
    if (match < 0 || !table->schema()->field(match)->type()->Equals(schema_->field(column)->type()))
      return {};
    ColumnStatistics& own = ends.emplace_back(table->Statistics(match));
    // Values that seldom repeat within a file are taken to be new in the next.
    if (own.distinct_count > table->EstimateRows() / 10) *own.distinct_count *= files;
  }
  const auto less = [](const Value& a, const Value& b) { return CompareValues(a, b) < 0; };
  if (ends[0].min && ends[1].min) ends[0].min = std::min(*ends[0].min, *ends[1].min, less);
  if (ends[0].max && ends[1].max) ends[0].max = std::max(*ends[0].max, *ends[1].max, less);
  return ends[0];
}

Result<std::optional<Value>> FileTable::ExactStatistic(Statistic statistic, int column,
                                                       const TaskContext& query) const {
  const std::vector<size_t>& row_counts = definition_.file_set.row_counts;
  if (row_counts.empty()) return std::nullopt;
  const bool is_of_column = statistic != Statistic::kRows;
  const LogicalType type =
      is_of_column ? LogicalType::Of(schema_->field(column)->type()) : LogicalType();
  const auto of_file = [&](size_t file) -> Result<std::optional<Value>> {
    if (is_of_column && std::cmp_greater_equal(column, definition_.stored.size())) {
      const Value& value = definition_.constant[column - definition_.stored.size()].values[file];
      const auto values = static_cast<int64_t>(value.is_null() ? 0 : row_counts[file]);
      if (statistic == Statistic::kCount) return Value::Int64(values);
      if (IsFloating(type) || type.physical() == PhysicalType::kInterval) return std::nullopt;
      return values > 0 ? value : Value::Null(type);
    }
    ASSIGN_OR_RETURN(const TablePtr table, definition_.file_set.open(file));
    if (!is_of_column) return table->ExactStatistic(statistic, 0, query);
    // Only a scan knows what a cast makes of the values, or whether it fails.
    const int match = definition_.MatchColumns(*table->schema())[column];
    if (match < 0 || LogicalType::Of(table->schema()->field(match)->type()) != type ||
        HoldsPeriods(*table->schema()->field(match)))
      return std::nullopt;
    return table->ExactStatistic(statistic, match, query);
  };
  std::vector<Value> parts(row_counts.size());
  std::atomic<bool> is_known = true;
  RETURN_IF_ERROR(ForEachFile(query, definition_.is_remote(), parts.size(), [&](size_t file) {
    RETURN_IF_ERROR(query.CheckRunning());
    if (!is_known) return Status::OK();
    ASSIGN_OR_RETURN(const std::optional<Value> own, of_file(file));
    if (own) parts[file] = *own;
    if (!own) is_known = false;
    return Status::OK();
  }));
  if (!is_known) return std::nullopt;
  StatisticTotal total(statistic, type);
  for (const Value& part : parts) total.Add(part);
  return Value(total.value());
}

Result<std::unique_ptr<TableScan>> FileTable::MakeScan(const ScanSpec& spec,
                                                       const TaskContext& query) const {
  // A scan does not outlive its table, so the pointer need own nothing.
  return ScanFiles({std::shared_ptr<void>(), &definition_}, spec, query);
}

}  // namespace bowstring
