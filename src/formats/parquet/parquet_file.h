// A Parquet file, and what its footer says.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include "formats/parquet/chunk_reader.h"
#include "io/input_file.h"
#include "plan/table.h"

namespace bowstring {

// GuardRead for code that calls libparquet, which wraps statuses in exceptions of its own.
template <typename Body>
auto GuardParquetRead(const std::string& name, Body body) -> decltype(body()) {
  return GuardRead(name, [&]() -> decltype(body()) {
    try {
      return body();
    } catch (const parquet::ParquetStatusException& error) {
      return error.status();
    }
  });
}

// Thread-safe. The constructor reads the footer and makes the schema. It throws, as libparquet
// does. The table holds no open file: each scan opens the bytes.
class ParquetFile : public Table {
 public:
  // A leaf that our own decoders take.
  struct LeafColumn {
    int leaf;
    FieldLevels levels;
    PlainDecoder decoder;
    bool has_sound_bounds;
  };

  // A column, or a field or the elements of one.
  struct Field {
    LogicalType type;
    FieldLevels levels;
    // The leaves under it, which are consecutive in the file.
    int first_leaf = 0;
    int leaf_count = 0;
    // One for each of the type's fields.
    std::vector<Field> children{};
    std::optional<LeafColumn> column{};
    // Whether Arrow's reader can read its fields apart, which it cannot for an extension type.
    bool is_plain_struct = false;
  };

  ParquetFile(InputFile file, const RangeFilePtr& bytes);

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  double EstimateRows() const override { return static_cast<double>(metadata_->num_rows()); }
  bool reads_fields() const override { return true; }
  std::optional<size_t> CountRows() const override;
  ColumnStatistics Statistics(int column) const override;
  // exact_statistics.cc
  Result<std::optional<Value>> ExactStatistic(Statistic statistic, int column,
                                              const TaskContext& query) const override;
  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override;  // scan.cc

  const std::string& name() const { return file_.name(); }
  const parquet::FileMetaData& metadata() const { return *metadata_; }
  const Field& field(int column) const { return fields_[column]; }
  // Null if the path leads into a field whose parts are not known.
  const Field* FindField(const ColumnPath& path) const;
  // Nothing for a nested column.
  const std::optional<LeafColumn>& flat(int column) const { return fields_[column].column; }

  // The bytes of one leaf of a row group.
  ByteRange ChunkRange(int row_group, int leaf) const;
  // About how much memory the parsed footer takes.
  size_t EstimateBytes() const;

  // For one thread.
  ColumnPages OpenChunk(const RangeFilePtr& bytes, int row_group, const LeafColumn& column) const;
  std::unique_ptr<parquet::ParquetFileReader> OpenPages(const RangeFilePtr& bytes) const;
  std::unique_ptr<parquet::arrow::FileReader> OpenArrow(const RangeFilePtr& bytes) const;

 private:
  ColumnStatistics ChunkStatistics(int row_group, const LeafColumn& column) const;
  ColumnStatistics Summarize(int column) const;

  InputFile file_;
  int64_t size_ = 0;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Field> fields_;
};

}  // namespace bowstring
