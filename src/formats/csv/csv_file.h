// One CSV file, with the types of the table that it is part of.
#pragma once

#include <memory>
#include <vector>

#include "formats/csv/columns.h"

namespace bowstring {

class CsvFile : public Table {
 public:
  struct Info {
    InputFile file;
    CsvLayout layout;
    CsvOptions options;
    std::vector<CsvColumn> columns;
    std::shared_ptr<InferenceSample> inference_sample;
    double rows;
  };

  explicit CsvFile(Info info);

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override { return info_.rows; }
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override;

 private:
  Info info_;
  std::shared_ptr<arrow::Schema> schema_;
};

std::shared_ptr<arrow::Schema> SchemaOf(const std::vector<CsvColumn>& columns);

}  // namespace bowstring
