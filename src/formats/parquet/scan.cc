// Scanning a Parquet file. Nested columns and rare types and encodings go through Arrow's reader.
#include <arrow/array.h>
#include <arrow/chunked_array.h>

#include "formats/parquet/chunk_reader.h"
#include "formats/parquet/parquet_file.h"
#include "formats/parquet/skipping.h"
#include "formats/row_range_scan.h"
#include "io/input_file.h"
#include "runtime/batch_bytes.h"
#include "vector/compact.h"
#include "vector/from_arrow.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// A writer that does not count its pages is taken to have made one.
size_t PageBytes(const parquet::ColumnChunkMetaData& chunk) {
  int64_t pages = 0;
  for (const parquet::PageEncodingStats& kind : chunk.encoding_stats()) pages += kind.count;
  return std::max<int64_t>(chunk.total_uncompressed_size(), 0) / std::max<int64_t>(pages, 1);
}

class ParquetScan : public RowRangeScan {
 public:
  // With too few row groups for the threads, each is cut, though every piece reads its
  // dictionaries.
  ParquetScan(const ParquetFile& file, RangeFilePtr bytes, std::vector<int> columns,
              const TaskContext& query)
      : RowRangeScan(query),
        query_(query),
        file_(file),
        opened_(std::move(bytes)),
        columns_(std::move(columns)) {
    constexpr size_t kMorselsPerThread = 4;
    const size_t smallest = 32 * query.batch_size();
    const size_t fair = std::max(
        smallest, static_cast<size_t>(file.EstimateRows()) / (kMorselsPerThread * query.threads()));
    const bool can_cut = query.threads() > 1 && std::ranges::all_of(columns_, [&](int column) {
                           return file.flat(column).has_value();
                         });
    for (int group = 0; group < file.metadata().num_row_groups(); ++group) {
      const int64_t count = file.metadata().RowGroup(group)->num_rows();
      if (count < 0) Corrupt("a row group has a negative number of rows");
      const size_t rows = count;
      AddRowGroup(
          group, rows,
          can_cut ? std::clamp<size_t>(rows / fair, 1, kMorselsPerThread * query.threads()) : 1);
    }
    if (file.metadata().num_row_groups() == 0) return;
    const auto first = file.metadata().RowGroup(0);
    for (const int index : columns_) {
      if (const auto& flat = file.flat(index))
        page_bytes_ += PageBytes(*first->ColumnChunk(flat->leaf));
    }
  }

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Reader>(this);
  }

  // Some writers make pages of many megabytes, and a cursor has one of each column in hand.
  size_t max_cursors() const override {
    constexpr size_t kShare = 3;
    return std::max<size_t>(query_.budget()->limit() / kShare / std::max<size_t>(page_bytes_, 1),
                            1);
  }

  std::string DescribeSkipped() const override {
    return Concat(
        "skipped ", skipped_groups_.load(), " of ", file_.metadata().num_row_groups(),
        " row groups",
        skipped_rows_ > 0 ? Concat(" and ", skipped_rows_.load(), " rows by the page index") : "");
  }

 private:
  class Reader : public Cursor {
   public:
    explicit Reader(ParquetScan* scan)
        : Cursor(scan), scan_(*scan), file_(scan->file_), pages_(file_.OpenPages(scan->opened_)) {}

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      Column& state = columns_[column];
      bytes_ -= state.bytes();
      ASSIGN_OR_RETURN(Vector values, GuardParquetRead(file_.name(), [&] {
                         return ReadColumn(scan_.columns_[column], &state, rows);
                       }));
      bytes_ += state.bytes();
      if (state.pages) loading_bytes_ = std::max(loading_bytes_, state.pages->loading_bytes());
      RETURN_IF_ERROR(memory().GrowTo(bytes_ + loading_bytes_));
      return values;
    }

   private:
    struct Column {
      std::unique_ptr<ChunkReader> pages;
      std::optional<Vector> whole;
      size_t whole_bytes = 0;

      size_t bytes() const { return whole_bytes + (pages ? pages->bytes() : 0); }
    };

    Result<std::vector<RowSpan>> Enter(RowSpan rows,
                                       std::span<const ColumnConstraint> constraints) override {
      columns_ = std::vector<Column>(scan_.columns_.size());
      bytes_ = 0;
      return GuardParquetRead(file_.name(), [&]() -> Result<std::vector<RowSpan>> {
        set_most_rows(RowsPerWindow());
        std::vector wanted{kAllRows};
        for (size_t i = 0; i < constraints.size() && !wanted.empty(); ++i) {
          wanted = Intersect(
              wanted, RowsThatMaySatisfy(file_, pages_.get(), static_cast<int>(row_group()),
                                         scan_.columns_[constraints[i].column], constraints[i]));
        }
        if (wanted.empty()) {
          if (rows.begin == 0) ++scan_.skipped_groups_;
          return wanted;
        }
        wanted = Intersect(wanted, {&rows, 1});
        scan_.skipped_rows_ += rows.end - rows.begin;
        for (const RowSpan& range : wanted) scan_.skipped_rows_ -= range.end - range.begin;
        return wanted;
      });
    }

    // A window holds on to all the pages that it spans.
    size_t RowsPerWindow() const {
      const auto group = file_.metadata().RowGroup(static_cast<int>(row_group()));
      const size_t rows = group->num_rows();
      size_t bytes = 0;
      for (const int index : scan_.columns_) {
        if (const auto& flat = file_.flat(index))
          bytes += std::max<size_t>(group->ColumnChunk(flat->leaf)->total_uncompressed_size(),
                                    rows * sizeof(int64_t));
      }
      return RowsPerBatch(scan_.query_, rows, bytes);
    }

    Result<Vector> ReadColumn(int index, Column* column, std::optional<Selection> rows) {
      const int group = static_cast<int>(row_group());
      if (const auto& flat = file_.flat(index); flat && !column->whole) {
        if (column->pages == nullptr) column->pages = file_.OpenChunk(scan_.opened_, group, *flat);
        if (auto values = column->pages->Read(offset(), size(), rows)) return *values;
      }
      if (!column->whole) {
        ASSIGN_OR_RETURN(column->whole, ReadWithArrow(group, index));
        column->whole_bytes = EstimateBytes(*column->whole);
      }
      if (column->whole->size() < offset() + size())
        return Status::Invalid("a column has fewer rows than its row group");
      const Vector window = column->whole->Slice(offset(), size());
      return rows ? Take(window, *rows) : window;
    }

    Result<Vector> ReadWithArrow(int group, int index) {
      if (arrow_ == nullptr) arrow_ = file_.OpenArrow(scan_.opened_);
      std::shared_ptr<arrow::ChunkedArray> values;
      RETURN_IF_ERROR(arrow_->RowGroup(group)->Column(index)->Read(&values));
      RETURN_IF_ERROR(values->Validate());
      if (const ArrowType& type = file_.schema()->field(index)->type();
          !values->type()->Equals(type)) {
        ASSIGN_OR_RETURN(values, values->View(type));
      }
      std::vector<Vector> parts;
      for (const auto& chunk : values->chunks()) {
        ASSIGN_OR_RETURN(parts.emplace_back(),
                         ArrowReader().Read(chunk->data(), 0, chunk->length()));
      }
      return parts.empty() ? Vector() : Concatenate(parts);
    }

    ParquetScan& scan_;
    const ParquetFile& file_;
    std::unique_ptr<parquet::ParquetFileReader> pages_;
    std::unique_ptr<parquet::arrow::FileReader> arrow_;
    std::vector<Column> columns_;
    size_t bytes_ = 0;
    size_t loading_bytes_ = 0;
  };

  const TaskContext& query_;
  const ParquetFile& file_;
  RangeFilePtr opened_;
  std::vector<int> columns_;
  size_t page_bytes_ = 0;
  std::atomic<int> skipped_groups_ = 0;
  std::atomic<size_t> skipped_rows_ = 0;
};

}  // namespace

Result<std::unique_ptr<TableScan>> ParquetFile::Scan(std::vector<int> columns,
                                                     const TaskContext& query) const {
  return GuardParquetRead(name(), [&]() -> Result<std::unique_ptr<TableScan>> {
    ASSIGN_OR_RETURN(RangeFilePtr bytes, file_.OpenSeekable());
    return std::make_unique<ParquetScan>(*this, std::move(bytes), std::move(columns), query);
  });
}

}  // namespace bowstring
