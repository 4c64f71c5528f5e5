// What every table gets without implementing it: fields of structs, and the column of row ids.
#include "plan/table.h"

#include <algorithm>
#include <map>

#include "vector/sequence.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// Makes the columns that a spec asks for out of those of a table's own scan.
class ProjectingScan : public TableScan {
 public:
  // Each of `outputs` is a path into the `input_count` columns of `input`. Any column after them
  // is the row id.
  ProjectingScan(std::unique_ptr<TableScan> input, size_t input_count,
                 std::vector<ColumnPath> outputs)
      : input_(std::move(input)), outputs_(std::move(outputs)), uses_(input_count) {
    for (const ColumnPath& output : outputs_) ++uses_[output.column];
  }

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    ASSIGN_OR_RETURN(std::unique_ptr<ScanCursor> cursor, input_->MakeCursor());
    return std::make_unique<Cursor>(this, std::move(cursor));
  }
  size_t morsel_count() const override { return input_->morsel_count(); }
  size_t max_cursors() const override { return input_->max_cursors(); }
  std::string DescribeSkipped() const override { return input_->DescribeSkipped(); }

 private:
  class Cursor : public ScanCursor {
   public:
    Cursor(const ProjectingScan* scan, std::unique_ptr<ScanCursor> input)
        : scan_(*scan), input_(std::move(input)) {}

    Result<std::optional<size_t>> NextMorsel() override { return input_->NextMorsel(); }

    Result<size_t> NextBatch(size_t batches) override {
      shared_.assign(scan_.uses_.size(), std::nullopt);
      ASSIGN_OR_RETURN(size_, input_->NextBatch(batches));
      return size_;
    }

    std::optional<size_t> first_row_id() const override { return input_->first_row_id(); }

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      if (column == scan_.outputs_.size())
        return MakeSequence(first_row_id().value(), 1, size_, rows);
      const ColumnPath& path = scan_.outputs_[column];
      if (scan_.uses_[path.column] == 1) {
        ASSIGN_OR_RETURN(Vector whole, input_->Read(path.column, rows));
        return path.Extract(std::move(whole));
      }
      // The column can be read only once, and the other paths may want other rows of it.
      std::optional<Vector>& whole = shared_[path.column];
      if (!whole) {
        ASSIGN_OR_RETURN(whole, input_->Read(path.column, std::nullopt));
      }
      Vector values = path.Extract(*whole);
      return rows ? Take(values, *rows) : std::move(values);
    }

   private:
    const ProjectingScan& scan_;
    std::unique_ptr<ScanCursor> input_;
    // This window of the columns that several paths lead into.
    std::vector<std::optional<Vector>> shared_;
    size_t size_ = 0;
  };

  std::unique_ptr<TableScan> input_;
  std::vector<ColumnPath> outputs_;
  // How many outputs each input column has.
  std::vector<size_t> uses_;
};

}  // namespace

Result<std::unique_ptr<TableScan>> Table::Scan(const ScanSpec& spec,
                                               const TaskContext& query) const {
  if ((spec.row_ids || spec.rows != kAllRows) && !CountRows())
    return Error(ErrorCode::kNotSupported, "the table does not number its rows").ToStatus();
  const auto is_whole = [](const ColumnPath& path) { return path.fields.empty(); };
  std::vector<int> indices = spec.ColumnIndices();
  std::ranges::sort(indices);
  const bool takes_paths = reads_fields() || (std::ranges::all_of(spec.columns, is_whole) &&
                                              std::ranges::adjacent_find(indices) == indices.end());
  if (takes_paths && !spec.row_ids) return MakeScan(spec, query);

  ScanSpec own{.rows = spec.rows};
  std::vector<ColumnPath> outputs;
  std::vector<std::optional<size_t>> positions;
  std::map<int, int> whole_columns;
  for (const ColumnPath& path : spec.columns) {
    const int next = static_cast<int>(own.columns.size());
    const int input = takes_paths ? next : whole_columns.emplace(path.column, next).first->second;
    if (input == next) own.columns.push_back(takes_paths ? path : ColumnPath{path.column});
    outputs.push_back({input, takes_paths ? std::vector<int>() : path.fields});
    positions.push_back(is_whole(outputs.back()) ? std::optional<size_t>(input) : std::nullopt);
  }
  if (spec.row_ids) positions.emplace_back();
  own.InheritHints(spec, positions);
  ASSIGN_OR_RETURN(std::unique_ptr<TableScan> input, MakeScan(own, query));
  return std::make_unique<ProjectingScan>(std::move(input), own.columns.size(), std::move(outputs));
}

Result<TablePtr> Table::BufferStream(MemoryReservation*) const {
  return Error(ErrorCode::kInternal, "the table is not a stream").ToStatus();
}

}  // namespace bowstring
