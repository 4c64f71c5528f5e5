// Many files as one table.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tables/partition_columns.h"

namespace bowstring {

// Each file's columns are found by name and cast; one that it lacks is its folder's value, or NULL.
// A file's rows are read only when a scan comes to it, and not at all if its partition is ruled
// out.
class FileTable : public Table {
 public:
  struct Definition {
    bool is_remote() const;
    // For each stored column of the table, the file's, or -1.
    std::vector<int> MatchColumns(const arrow::Schema& file) const;

    std::vector<std::string> file_names;
    FileSet file_set;
    // The columns that are read from the files, and after them those that are not.
    arrow::FieldVector stored;
    std::vector<FileColumn> constant;
    // The partition keys that are stored columns too. They fill in where a file lacks the column.
    std::vector<FileColumn> fallback;
    DeclaredColumns declared;
    // If set, it gives false where no row of a file meets a constraint on a stored column.
    std::function<bool(size_t file, const ColumnPath&, const ColumnConstraint&)> may_hold;
    // Each file's bytes. Remote files are opened ahead only if these are given.
    std::vector<int64_t> sizes{};
  };

  explicit FileTable(Definition definition);

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override { return definition_.file_set.rows; }
  bool reads_fields() const override { return true; }
  std::optional<size_t> CountRows() const override;
  ColumnStatistics Statistics(int column) const override;
  Result<std::optional<Value>> ExactStatistic(Statistic statistic, int column,
                                              const TaskContext& query) const override;
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override;

 private:
  Definition definition_;
  std::shared_ptr<arrow::Schema> schema_;
};

// What a FileTable of this definition gives.
std::unique_ptr<TableScan> ScanFiles(std::shared_ptr<const FileTable::Definition> files,
                                     const ScanSpec& spec, const TaskContext& query);

}  // namespace bowstring
