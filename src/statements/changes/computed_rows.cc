#include "statements/changes/computed_rows.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/iterator.h>

#include "common/collections.h"
#include "execution/executor.h"
#include "execution/unique_key.h"
#include "runtime/cancellation.h"
#include "runtime/steps.h"
#include "statements/run_query.h"
#include "vector/from_arrow.h"
#include "vector/take.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

Status CheckRows(const arrow::Table& rows, const ChangePlan& change, const arrow::Schema& schema) {
  if (change.violation >= 0) {
    for (const auto& chunk : rows.column(change.violation)->chunks()) {
      if (chunk->null_count() == chunk->length()) continue;
      ASSIGN_OR_RETURN(const Vector messages,
                       ArrowReader().Read(chunk->data(), 0, chunk->length()));
      size_t row = 0;
      while (messages.IsNull(row)) ++row;
      return Error(ErrorCode::kConstraintViolation, messages.At<StringRef>(row).view()).ToStatus();
    }
  }
  for (int i = 0; i < std::ssize(change.columns); ++i)
    RETURN_IF_ERROR(CheckNotNull(*schema.field(change.columns[i]), *rows.column(i)));
  return Status::OK();
}

}  // namespace

Result<ReaderPtr> StreamRows(Attempt* attempt, const ChangePlan& change,
                             std::shared_ptr<arrow::Schema> schema, size_t* count) {
  ASSIGN_OR_RETURN(const OptimizedQuery query, OptimizeQuery(attempt, change.rows));
  const ReaderPtr rows = StreamPlan(query.plan, StoredSchema(change.rows), query.task, nullptr);
  std::vector<int> kept(change.columns.size());
  std::iota(kept.begin(), kept.end(), 0);
  const auto next = [&change, rows, kept, count,
                     schema = std::move(schema)]() -> Result<std::shared_ptr<arrow::RecordBatch>> {
    ASSIGN_OR_RETURN(const auto batch, rows->Next());
    if (batch == nullptr) return nullptr;
    ASSIGN_OR_RETURN(const auto table, arrow::Table::FromRecordBatches({batch}));
    RETURN_IF_ERROR(CheckRows(*table, change, *schema));
    if (count != nullptr) *count += batch->num_rows();
    return batch->SelectColumns(kept);
  };
  return arrow::RecordBatchReader::MakeFromIterator(
      arrow::MakeFunctionIterator(next),
      arrow::schema(Map(kept, [&](int i) { return rows->schema()->field(i); })));
}

ComputedRows::ComputedRows(const ChangePlan& change, std::shared_ptr<arrow::Table> rows,
                           const TaskContext& task)
    : change_(change),
      rows_(std::move(rows)),
      task_(task),
      memory_(task.budget(), "change of the table", "change fewer rows in each statement") {}

Result<std::unique_ptr<ComputedRows>> ComputedRows::Compute(Attempt* attempt,
                                                            const ChangePlan& change,
                                                            const arrow::Schema& schema) {
  ASSIGN_OR_RETURN(const auto rows,
                   CollectQuery(attempt, change.rows, StoredSchema(change.rows)).Map(OwnedRows));
  if (rows->num_rows() >= kNoRow) {
    return Error(ErrorCode::kLimitExceeded, "a statement cannot change more than 4 billion rows")
        .ToStatus();
  }
  auto computed = std::make_unique<ComputedRows>(change, rows, *CurrentQuery::Get());
  RETURN_IF_ERROR(computed->memory_.Grow(arrow::util::TotalBufferSize(*rows)));
  RETURN_IF_ERROR(CheckRows(*rows, change, schema));
  return computed;
}

size_t ComputedRows::size() const { return rows_->num_rows(); }

int ComputedRows::PositionOf(int column) const {
  const auto found = std::ranges::lower_bound(change_.columns, column);
  if (found == change_.columns.end() || *found != column) return -1;
  return static_cast<int>(found - change_.columns.begin());
}

Result<Vector> ComputedRows::Read(int position, Selection rows) {
  const LogicalType type = change_.rows.names.field(position).logical_type();
  RETURN_IF_ERROR(memory_.Grow(rows.size() * WidthOf(type.physical())));
  ArrowReader reader(type);
  std::vector<Vector> parts = {Flatten(Vector::Nulls(type, 0))};
  for (const auto& chunk : rows_->column(position)->chunks()) {
    CheckCancelled();
    ASSIGN_OR_RETURN(parts.emplace_back(), reader.Read(chunk->data(), 0, chunk->length()));
  }
  Vector all = Concatenate(parts);
  if (rows.size() == size() && std::ranges::is_sorted(rows)) return all;
  return Take(all, rows);
}

Result<std::shared_ptr<arrow::Table>> ComputedRows::Keep(int first, int count,
                                                         Selection rows) const {
  std::vector<int> positions(count);
  std::iota(positions.begin(), positions.end(), first);
  ASSIGN_OR_RETURN(auto all, rows_->SelectColumns(positions));
  if (rows.size() == size()) return all;
  const ArrowWriter writer(all->schema());
  auto readers = Map(writer.types(), [](const LogicalType& type) { return ArrowReader(type); });
  ASSIGN_OR_RETURN(const auto batches, arrow::TableBatchReader(*all).ToRecordBatches());
  arrow::RecordBatchVector kept;
  size_t start = 0;
  for (const auto& batch : batches) {
    CheckCancelled();
    const size_t end = start + batch->num_rows();
    std::vector<RowIndex> own;
    for (; !rows.empty() && rows[0] < end; rows = rows.subspan(1)) own.push_back(rows[0] - start);
    start = end;
    if (own.empty()) continue;
    Batch values{{}, own.size()};
    for (int i = 0; i < count; ++i) {
      ASSIGN_OR_RETURN(values.columns.emplace_back(),
                       readers[i].Read(batch->column_data(i), 0, batch->num_rows(), own));
    }
    ASSIGN_OR_RETURN(kept.emplace_back(), writer.Write(values));
  }
  return arrow::Table::FromRecordBatches(all->schema(), kept);
}

Status ComputedRows::RepeatedKey(const TableRules::Key& key, RowIndex row) {
  std::vector<std::string> names, values;
  for (const int column : key.columns) {
    const SQLField& field = change_.rows.names.field(PositionOf(column));
    ASSIGN_OR_RETURN(const Vector value, Read(PositionOf(column), {&row, 1}));
    names.push_back(QuoteIfNeeded(field.name()));
    values.push_back(ValueText(Value::FromRow(field.logical_type(), value, 0)));
  }
  return Error(ErrorCode::kConstraintViolation, "a row violates ",
               key.name.empty() ? "" : "constraint " + Quoted(key.name) + ", ",
               key.is_primary ? "PRIMARY KEY (" : "UNIQUE (", JoinTexts(names),
               "): two rows would have (", JoinTexts(values), ")")
      .ToStatus();
}

Result<std::vector<RowIndex>> ComputedRows::CheckKeys(const TableRules& rules,
                                                      std::vector<RowIndex> rows,
                                                      const Table* table, TableWriter* writer,
                                                      std::span<const int64_t> leaving) {
  struct CheckedKey {
    const TableRules::Key* key;
    bool skips;
    std::unique_ptr<UniqueKey> values;
  };
  std::vector<CheckedKey> keys;
  for (size_t i = 0; i < rules.keys.size(); ++i) {
    const TableRules::Key& key = rules.keys[i];
    const auto positions = Map(key.columns, [&](int column) { return PositionOf(column); });
    if (std::ranges::count(positions, -1) > 0) continue;
    auto values = std::make_unique<UniqueKey>(
        Map(positions, [&](int at) { return change_.rows.names.field(at).logical_type(); }), task_);
    ASSIGN_OR_RETURN(auto columns, TryMap(positions, [&](int at) { return Read(at, rows); }));
    const Batch added{std::move(columns), rows.size()};
    RETURN_IF_ERROR(values->SetNewRows(added));
    if (table != nullptr && !rows.empty()) {
      // A statement that updates or deletes has scanned the table in any case.
      ASSIGN_OR_RETURN(const bool scans, leaving.empty() ? writer->MayHaveAny(i, added) : true);
      if (scans) RETURN_IF_ERROR(values->TakeValuesOf(*table, key.columns, leaving));
    }
    keys.push_back({&key, std::ranges::count(change_.skipping_keys, i) > 0, std::move(values)});
  }
  if (keys.empty()) return rows;
  // One row after another, as a row that is left out takes no value from a later one.
  std::vector<RowIndex> accepted;
  for (size_t i = 0; i < rows.size(); ++i) {
    CountStep();
    const auto skips = [&](const CheckedKey& key) { return key.skips && key.values->IsTaken(i); };
    if (std::ranges::any_of(keys, skips)) continue;
    for (const CheckedKey& key : keys) {
      if (key.values->IsTaken(i)) return RepeatedKey(*key.key, rows[i]);
      key.values->TakeValueOf(i);
    }
    accepted.push_back(rows[i]);
  }
  return accepted;
}

}  // namespace bowstring
