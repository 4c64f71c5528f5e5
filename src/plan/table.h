// What the engine needs of a table, wherever it is stored.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "plan/scan_spec.h"
#include "plan/statistic.h"
#include "runtime/task_context.h"
#include "vector/value.h"
#include "vector/vector.h"

namespace bowstring {

struct OpenedFiles;
struct StageInput;

// One thread's place in a scan. It moves a window over a morsel, and decodes a column of the
// window only when asked, so that a filter saves the work on the rows that it drops.
class ScanCursor {
 public:
  virtual ~ScanCursor() = default;

  // Claims the next morsel that no cursor has had and returns its number, or nothing at the end.
  // Morsels are numbered 0, 1, 2, ... in the table's order; one that is skipped just has no rows.
  virtual Result<std::optional<size_t>> NextMorsel() = 0;

  // Moves to the morsel's next rows and returns how many; 0 at its end. They are at most `batches`
  // times the batch size.
  virtual Result<size_t> NextBatch(size_t batches) = 0;

  // The position in the table of the window's first row, if the table has a CountRows. The window's
  // other rows follow it without gaps.
  virtual std::optional<size_t> first_row_id() const { return std::nullopt; }

  // One of the scan's columns, for some rows of the window, in ascending order, or else for all.
  // At most once for each column and window.
  virtual Result<Vector> Read(size_t column, std::optional<Selection> rows) = 0;
};

// One pass over a table, shared by the threads that make it.
class TableScan {
 public:
  virtual ~TableScan() = default;

  // Thread-safe. A cursor does not outlive its scan.
  virtual Result<std::unique_ptr<ScanCursor>> MakeCursor() = 0;

  // An upper bound on the morsels that can be worked on at once.
  virtual size_t morsel_count() const = 0;

  // How many cursors there is memory for; at least one.
  virtual size_t max_cursors() const { return SIZE_MAX; }

  // For EXPLAIN ANALYZE, such as "skipped 3 of 8 row groups".
  virtual std::string DescribeSkipped() const { return {}; }
};

// Estimates for planning. No answer may depend on them.
struct ColumnStatistics {
  std::optional<Value> min;
  std::optional<Value> max;
  std::optional<double> distinct_count;
};

// The estimate for a table that cannot tell. It keeps the table off the build side of most joins.
inline constexpr double kUnknownRows = 1e6;

class Table;
using TablePtr = std::shared_ptr<const Table>;

// Thread-safe. Its schema never changes. A kind of table implements schema, EstimateRows and
// MakeScan, and overrides the other functions to say what more it can do.
class Table {
 public:
  virtual ~Table() = default;

  virtual const std::shared_ptr<arrow::Schema>& schema() const = 0;

  // The scan outlives neither the table nor `query`.
  Result<std::unique_ptr<TableScan>> Scan(const ScanSpec& spec, const TaskContext& query) const;

  // Whether it reads a field of a struct by itself. If not, Scan reads the whole column and takes
  // the field out of it.
  virtual bool reads_fields() const { return false; }

  // The exact number of rows, if that is known without a scan. Such a table can give row ids, and
  // scan a range of its rows.
  virtual std::optional<size_t> CountRows() const { return std::nullopt; }

  virtual double EstimateRows() const = 0;

  // Cheap next to a scan of the column. Not asked for if there is a sample.
  virtual ColumnStatistics Statistics(int /*column*/) const { return {}; }

  // About `rows` rows from all over the table, or nothing if they cannot be had cheaply.
  virtual std::optional<Batch> Sample(std::span<const int> /*columns*/, size_t /*rows*/) const {
    return std::nullopt;
  }

  // Whether a scan can fail with wrong_guess. The table has wider types when it is next opened.
  virtual bool has_guessed_types() const { return false; }

  // The rows as they are now, as a table that later changes leave alone. Null if there can be none.
  virtual TablePtr CurrentVersion() const { return nullptr; }

  // Whether it can be scanned only once.
  virtual bool is_stream() const { return false; }

  // Only for a stream: reads it into a table that can be scanned again, and counts it in `memory`.
  virtual Result<TablePtr> BufferStream(MemoryReservation* memory) const;

  // All its rows, if it holds them as Arrow data in memory.
  virtual std::optional<arrow::RecordBatchVector> BatchesInMemory() const { return std::nullopt; }

  // How another process gets the same rows: by opening these files, or as this input of its stage.
  // Null if it cannot in that way.
  virtual const OpenedFiles* files() const { return nullptr; }
  virtual const StageInput* stage_input() const { return nullptr; }

  // Exactly what the aggregate would give over all rows, if that is known without a scan. kRows
  // ignores `column`.
  virtual Result<std::optional<Value>> ExactStatistic(Statistic /*statistic*/, int /*column*/,
                                                      const TaskContext& /*query*/) const {
    return std::nullopt;
  }

 private:
  // `spec` asks for no row ids, which Scan adds. It has paths into structs only if reads_fields(),
  // and a range of rows only if there is a CountRows().
  virtual Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                                      const TaskContext& query) const = 0;
};

}  // namespace bowstring
