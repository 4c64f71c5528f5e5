// Scanning a Parquet file. A morsel is a row group, or a range of its rows. On entering one, a
// cursor skips what the filters rule out (skipping.cc). For a remote file that has been done ahead,
// and the column chunks are on their way (fetch_ahead.cc). The leaves that are used are then
// decoded page by page as windows ask for them (field_reader.cc). Rare types go through Arrow's
// reader, a whole row group at a time, and of a struct it reads only the leaves under the path that
// is asked for.
#include <numeric>

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/table.h>

#include "common/collections.h"
#include "formats/parquet/fetch_ahead.h"
#include "formats/parquet/field_reader.h"
#include "formats/parquet/parquet_file.h"
#include "formats/parquet/skipping.h"
#include "formats/row_range_scan.h"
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

// How many morsels to cut a row group into, if `rows_left` are in it and in those after it. Morsels
// shrink towards the end of the file, so that the threads finish together. Each reads the
// dictionaries again, and the pages at its ends.
size_t CountMorsels(const parquet::RowGroupMetaData& group, int64_t rows_left, bool reads_lists,
                    const TaskContext& query) {
  constexpr int64_t kManyPages = 8;
  if (group.num_columns() == 0) return 1;
  const auto chunk = group.ColumnChunk(0);
  const bool has_small_pages =
      std::cmp_less_equal(PageBytes(*chunk), chunk->total_uncompressed_size() / kManyPages);
  const size_t smallest = (has_small_pages && !reads_lists ? 4 : 16) * query.batch_size();
  // To find its first row in a list's pages, a morsel reads all the pages before.
  const size_t fair = std::max<int64_t>(rows_left, 0) / ((reads_lists ? 1 : 2) * query.threads());
  const size_t most = (reads_lists ? 1 : 4) * query.threads();
  return std::clamp<size_t>(group.num_rows() / std::max(smallest, fair), 1, most);
}

// The leaves to read for a path. They are those of its first `depth` fields.
struct PrunedColumn {
  std::vector<int> leaves;
  size_t depth = 0;
};

PrunedColumn PruneColumn(const ParquetFile& file, const ColumnPath& path) {
  const ParquetFile::Field* at = &file.field(path.column);
  size_t depth = 0;
  while (depth < path.fields.size() && at->is_plain_struct)
    at = &at->children[path.fields[depth++]];
  std::vector<int> leaves(at->leaf_count);
  std::iota(leaves.begin(), leaves.end(), at->first_leaf);
  return {std::move(leaves), depth};
}

// The type in which each struct along `fields` has only that one field.
ArrowType PrunedType(const ArrowType& type, std::span<const int> fields) {
  if (fields.empty()) return type;
  const std::shared_ptr<arrow::Field>& field = type->field(fields[0]);
  return arrow::struct_({field->WithType(PrunedType(field->type(), fields.subspan(1)))});
}

// Under a limit, no thread decodes the rows after it while the first thread reaches it.
RowSpan RowsWithinLimit(const ScanSpec& spec) {
  if (!spec.limit) return spec.rows;
  return {spec.rows.begin,
          spec.rows.begin + std::min<size_t>(spec.rows.end - spec.rows.begin, *spec.limit)};
}

class ParquetScan : public RowRangeScan {
 public:
  // With too few row groups for the threads, each is cut into several morsels, though every one
  // reads the dictionaries again. A remote file is not cut, as each morsel would fetch the chunks.
  ParquetScan(const ParquetFile& file, RangeFilePtr bytes, const ScanSpec& spec,
              const TaskContext& query)
      : RowRangeScan({.rows = RowsWithinLimit(spec)}, query),
        query_(query),
        file_(file),
        opened_(std::move(bytes)),
        spec_(spec) {
    if (file.metadata().num_row_groups() == 0) return;
    bool can_cut = query.threads() > 1 && !opened_->fetch_policy();
    bool reads_lists = false;
    for (const ColumnPath& path : spec.columns) {
      const std::optional<FieldPlan>& plan = plans_.emplace_back(FieldPlan::For(file, path));
      if (!plan) {
        Extend(&leaves_, PruneColumn(file, path).leaves);
        can_cut = false;
        continue;
      }
      for (const FieldPlan::Leaf& leaf : plan->leaves()) leaves_.push_back(leaf.column->leaf);
      reads_lists |= plan->reads_lists();
    }
    int64_t rows_left = file.metadata().num_rows();
    for (int index = 0; index < file.metadata().num_row_groups(); ++index) {
      const auto group = file.metadata().RowGroup(index);
      if (group->num_rows() < 0) Corrupt("a row group has a negative number of rows");
      AddRowGroup(index, group->num_rows(),
                  can_cut ? CountMorsels(*group, rows_left, reads_lists, query) : 1);
      rows_left -= std::min(rows_left, group->num_rows());
    }
    const auto first = file.metadata().RowGroup(0);
    for (const int leaf : leaves_) page_bytes_ += PageBytes(*first->ColumnChunk(leaf));
    if (opened_->fetch_policy() && !leaves_.empty())
      fetcher_ = FetchRowGroups(file, opened_, spec_, RowsWithinLimit(spec), leaves_, query);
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
        : Cursor(scan),
          scan_(*scan),
          file_(scan->file_),
          input_(scan->opened_),
          pages_(file_.OpenPages(input_)) {}

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      Column& state = columns_[column];
      bytes_ -= state.bytes();
      ASSIGN_OR_RETURN(Vector values,
                       GuardParquetRead(file_.name(), [&] { return ReadColumn(column, rows); }));
      bytes_ += state.bytes();
      if (state.pages) loading_bytes_ = std::max(loading_bytes_, state.pages->loading_bytes());
      RETURN_IF_ERROR(memory().GrowTo(bytes_ + loading_bytes_));
      return values;
    }

   private:
    struct Column {
      std::unique_ptr<FieldReader> pages;
      std::optional<Vector> whole;
      size_t whole_bytes = 0;

      size_t bytes() const { return whole_bytes + (pages ? pages->bytes() : 0); }
    };

    Result<std::vector<RowSpan>> Enter(RowSpan rows) override {
      columns_ = std::vector<Column>(scan_.plans_.size());
      bytes_ = 0;
      return GuardParquetRead(file_.name(), [&]() -> Result<std::vector<RowSpan>> {
        set_most_rows(RowsPerWindow());
        ASSIGN_OR_RETURN(std::vector<RowSpan> wanted, PrepareRowGroup());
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

    Result<std::vector<RowSpan>> PrepareRowGroup() {
      if (scan_.fetcher_ == nullptr) {
        return RowsThatMaySatisfy(file_, pages_.get(), static_cast<int>(row_group()),
                                  scan_.spec_.columns, scan_.spec_.CurrentFilters());
      }
      arrow_ = nullptr;
      input_ = nullptr;
      ASSIGN_OR_RETURN(auto fetched, scan_.fetcher_->Take(row_group()));
      input_ = std::move(fetched.value().bytes);
      return std::move(fetched->rows);
    }

    // A window holds on to all the pages that it spans.
    size_t RowsPerWindow() const {
      const auto group = file_.metadata().RowGroup(static_cast<int>(row_group()));
      const size_t rows = group->num_rows();
      size_t bytes = 0;
      for (const int leaf : scan_.leaves_) {
        const auto chunk = group->ColumnChunk(leaf);
        bytes += std::max<size_t>(chunk->total_uncompressed_size(),
                                  chunk->num_values() * sizeof(int64_t));
      }
      return RowsInBatchBytes(scan_.query_, rows, bytes);
    }

    Result<Vector> ReadColumn(size_t position, std::optional<Selection> rows) {
      const int group = static_cast<int>(row_group());
      Column* column = &columns_[position];
      if (const auto& plan = scan_.plans_[position]; plan && !column->whole) {
        if (column->pages == nullptr)
          column->pages = std::make_unique<FieldReader>(file_, input_, group, *plan);
        if (auto values = column->pages->Read(offset(), size(), rows)) return *values;
      }
      if (!column->whole) {
        ASSIGN_OR_RETURN(column->whole, ReadWithArrow(group, scan_.spec_.columns[position]));
        column->whole_bytes = EstimateBytes(*column->whole);
      }
      if (column->whole->size() < offset() + size())
        return Status::Invalid("a column has fewer rows than its row group");
      const Vector window = column->whole->Slice(offset(), size());
      return rows ? Take(window, *rows) : window;
    }

    Result<Vector> ReadWithArrow(int group, const ColumnPath& path) {
      if (arrow_ == nullptr) arrow_ = file_.OpenArrow(input_);
      const PrunedColumn pruned = PruneColumn(file_, path);
      std::shared_ptr<arrow::ChunkedArray> values;
      if (pruned.depth == 0) {
        RETURN_IF_ERROR(arrow_->RowGroup(group)->Column(path.column)->Read(&values));
      } else {
        ASSIGN_OR_RETURN(const auto table, arrow_->ReadRowGroup(group, pruned.leaves));
        values = table->column(0);
      }
      RETURN_IF_ERROR(values->Validate());
      const ArrowType type = PrunedType(file_.schema()->field(path.column)->type(),
                                        std::span(path.fields).first(pruned.depth));
      ArrowReader reader(LogicalType::Of(type));
      std::vector<Vector> parts;
      for (const auto& chunk : values->chunks()) {
        ASSIGN_OR_RETURN(parts.emplace_back(), reader.Read(chunk->data(), 0, chunk->length()));
      }
      if (parts.empty()) return Vector();
      ColumnPath within = path;
      std::fill_n(within.fields.begin(), pruned.depth, 0);
      return within.Extract(Concatenate(parts));
    }

    ParquetScan& scan_;
    const ParquetFile& file_;
    RangeFilePtr input_;
    std::unique_ptr<parquet::ParquetFileReader> pages_;
    std::unique_ptr<parquet::arrow::FileReader> arrow_;
    std::vector<Column> columns_;
    size_t bytes_ = 0;
    size_t loading_bytes_ = 0;
  };

  const TaskContext& query_;
  const ParquetFile& file_;
  RangeFilePtr opened_;
  ScanSpec spec_;
  // For each column, unless it is left to Arrow's reader.
  std::vector<std::optional<FieldPlan>> plans_;
  // Of all columns.
  std::vector<int> leaves_;
  size_t page_bytes_ = 0;
  std::atomic<int> skipped_groups_ = 0;
  std::atomic<size_t> skipped_rows_ = 0;
  // For a remote file. Last, so that its tasks end before the other members do.
  std::unique_ptr<RowGroupFetcher> fetcher_;
};

}  // namespace

Result<std::unique_ptr<TableScan>> ParquetFile::MakeScan(const ScanSpec& spec,
                                                         const TaskContext& query) const {
  return GuardParquetRead(name(), [&]() -> Result<std::unique_ptr<TableScan>> {
    ASSIGN_OR_RETURN(RangeFilePtr bytes, file_.OpenSeekable());
    return std::make_unique<ParquetScan>(*this, std::move(bytes), spec, query);
  });
}

}  // namespace bowstring
