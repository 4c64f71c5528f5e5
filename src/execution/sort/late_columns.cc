// The first scan reads the columns of the filter and of the keys, with the rows' ids. The second
// reads the winners' other columns in the table's order, and a small sort restores theirs. Both see
// the same rows: a query pins one version of a memory table, and reading a file that has changed
// since it was first opened is an error.
//
// Columns of a fixed width that the first scan reads anyway are carried along. Strings and nested
// values are read again, so that nothing of unbounded size is held where it cannot spill.
#include "execution/sort/late_columns.h"

#include <algorithm>

#include <arrow/type.h>

#include "common/collections.h"
#include "execution/sort/picked_rows.h"
#include "execution/sort/sort.h"
#include "plan/plan_util.h"
#include "plan/writable_table.h"
#include "vector/take.h"

namespace bowstring {
namespace {

const PlanNode& ScanUnder(const PlanPtr& source) {
  return *(source->Is<plan::Filter>() ? source->input(0) : source);
}

// Some of the scan's columns, read from `table`, and then the rows' positions in that as `row_id`.
plan::Scan NumberedScanOf(const plan::Scan& scan, const ColumnSet& columns, const TablePtr& table,
                          const SQLField& row_id) {
  plan::Scan numbered{WithRowIds(table), scan.source};
  for (size_t i = 0; i < scan.fields.size(); ++i) {
    if (!columns.contains(scan.fields[i].id())) continue;
    numbered.columns.push_back(scan.columns[i]);
    numbered.fields.push_back(scan.fields[i]);
  }
  numbered.columns.push_back({table->schema()->num_fields()});
  numbered.fields.push_back(row_id);
  return numbered;
}

class NumberedScan : public PhysicalOperator {
 public:
  NumberedScan(PlanPtr source, ColumnSet read, ColumnSet kept, SQLField row_id)
      : PhysicalOperator(std::move(source)),
        read_(std::move(read)),
        kept_(std::move(kept)),
        row_id_(std::move(row_id)) {}

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override {
    const auto* filter = node()->As<plan::Filter>();
    const plan::Scan& scan = *ScanUnder(node()).As<plan::Scan>();
    // The scan is made by the pinned table, so the numbered one need not outlive it.
    return OpenScan(NumberedScanOf(scan, read_, ScannedVersion(scan, context->query), row_id_),
                    filter != nullptr ? filter->predicate : nullptr, {kept_, filters},
                    context->query, context->ProfileOf(ScanUnder(node())));
  }

  ColumnSet read_;
  ColumnSet kept_;
  SQLField row_id_;
};

// Computes `columns` in place of its node's.
class NarrowProject : public PhysicalOperator {
 public:
  NarrowProject(PlanPtr node, PhysicalPtr input, std::vector<Computed> columns)
      : PhysicalOperator(std::move(node)), input_(std::move(input)), columns_(std::move(columns)) {}

 private:
  Result<Pipeline> OpenPipeline(ExecutionContext* context, const Filters& filters) const override {
    ASSIGN_OR_RETURN(Pipeline pipeline, input_->Open(context, FiltersBelow(filters, columns_)));
    pipeline.Project(columns_);
    return pipeline;
  }

  PhysicalPtr input_;
  std::vector<Computed> columns_;
};

}  // namespace

std::unique_ptr<LateColumns> LateColumns::Plan(const PlanPtr& sort,
                                               const std::vector<SQLField>& output) {
  // More rows than this are on nearly every page.
  constexpr int64_t kMostRows = 10'000;
  const std::optional<int64_t> limit = sort->As<plan::Sort>()->limit;
  if (!limit || *limit > kMostRows) return nullptr;
  auto late = std::make_unique<LateColumns>();
  const PlanPtr& below = sort->input(0);
  const auto* project = below->As<plan::Project>();
  if (project != nullptr) late->project_ = below;
  late->source_ = project != nullptr ? below->input(0) : below;
  const auto* scan = ScanUnder(late->source_).As<plan::Scan>();
  if (scan == nullptr || std::cmp_less_equal(scan->table->CountRows().value_or(0), 2 * *limit))
    return nullptr;

  const auto definition = [&](const SQLField& field) {
    return project != nullptr ? project->columns[below->schema().IndexOf(field.id())]
                              : PassThrough(field);
  };
  RowRequest keys;
  ForEachExpr(*sort, [&](const ExprPtr& e) { CollectColumns(e, &keys.columns); });
  late->for_keys_ = Map(keys.Among(below->schema()), definition);
  late->output_ = Map(output, definition);
  for (const Computed& column : late->for_keys_) CollectColumns(column.expr, &late->early_);
  ForEachExpr(*late->source_, [&](const ExprPtr& e) { CollectColumns(e, &late->early_); });
  RowRequest used;
  for (const Computed& column : late->output_) {
    // It would be computed for fewer rows than the query says, or twice.
    if (column.expr->can_fail() || column.expr->is_volatile()) return nullptr;
    CollectColumns(column.expr, &used.columns);
  }

  size_t read_twice = 0;
  for (const SQLField& field : used.Among(late->source_->schema())) {
    const PhysicalType type = field.logical_type().physical();
    const bool is_early = late->early_.contains(field.id());
    if (is_early && IsScalar(type) && type != PhysicalType::kString) {
      late->carried_.push_back(field);
    } else {
      late->late_.insert(field.id());
      read_twice += is_early ? 1 : 0;
    }
  }
  if (late->late_.size() <= 2 * read_twice) return nullptr;
  late->carried_.push_back(SQLField::Unnamed(LogicalType::BigInt()));
  return late;
}

PhysicalPtr LateColumns::MakeInput() const {
  std::vector<Computed> columns = for_keys_;
  for (const SQLField& field : carried_) {
    const auto is_it = [&](const Computed& column) { return column.field.id() == field.id(); };
    if (std::ranges::none_of(for_keys_, is_it)) columns.push_back(PassThrough(field));
  }
  ColumnSet kept;
  for (const Computed& column : columns) CollectColumns(column.expr, &kept);
  PhysicalPtr scan(new NumberedScan(source_, early_, std::move(kept), carried_.back()));
  if (project_ == nullptr) return scan;
  return PhysicalPtr(new NarrowProject(project_, std::move(scan), std::move(columns)));
}

Result<Pipeline> LateColumns::Fetch(Pipeline sorted, const TaskContext& query) const {
  const MemoryPtr memory = MakeMemory(query, "sort");
  ASSIGN_OR_RETURN(Blocks blocks, StoreRows(std::move(sorted), memory));
  ASSIGN_OR_RETURN(Batch winners, LoadRows(std::move(blocks), SQLSchema(carried_), memory.get()));
  // In the table's order, and each with its place in the result where its id was.
  ASSIGN_OR_RETURN(const std::vector<RowIndex> places,
                   SortRows({&winners.columns.back(), 1}, std::array{SortOrder()}, query));
  winners = Take(winners, places);
  std::vector<size_t> ids(places.size());
  auto* last = winners.columns.back().mutable_values<int64_t>();
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = std::exchange(last[i], places[i]);

  const plan::Scan& scan = *ScanUnder(source_).As<plan::Scan>();
  // It outlives its scan, which is run below.
  const plan::Scan picked =
      NumberedScanOf(scan, late_, PickRows(ScannedVersion(scan, query), std::move(ids)),
                     SQLField::Unnamed(LogicalType::BigInt()));
  RowRequest request{late_};
  request.columns.insert(picked.fields.back().id());
  ASSIGN_OR_RETURN(Pipeline rows, OpenScan(picked, nullptr, request, query, nullptr));
  std::vector<SQLField> fields(picked.fields.begin(), picked.fields.end() - 1);
  Extend(&fields, carried_);
  rows.Add(
      [&winners](BatchConsumer next) -> BatchConsumer {
        return [&winners, next = std::move(next)](Batch batch) {
          const auto first = static_cast<size_t>(batch.columns.back().At<int64_t>(0));
          batch.columns.pop_back();
          Extend(&batch.columns, Slice(winners, first, batch.size).columns);
          return next(std::move(batch));
        };
      },
      SQLSchema(fields));
  Ordering by_place;
  by_place.Add(fields.size() - 1);
  ASSIGN_OR_RETURN(SortedInput complete, SortInput(std::move(rows), by_place, memory->Fresh()));
  Pipeline result = ReadSorted(std::move(complete), fields);
  result.Project(output_);
  return result;
}

}  // namespace bowstring
