#include "formats/parquet/fetch_ahead.h"

#include "common/collections.h"
#include "formats/parquet/skipping.h"
#include "io/read_ahead.h"

namespace bowstring {
namespace {

class RowGroupPlanner {
 public:
  RowGroupPlanner(const ParquetFile& file, const RangeFilePtr& bytes, const ScanSpec& spec,
                  RowSpan rows, const std::vector<int>& leaves, const TaskContext& query)
      : file_(file), bytes_(bytes), spec_(spec), rows_(rows), leaves_(leaves), query_(query) {}

  std::optional<RowGroupFetcher::Job> operator()(size_t number) {
    const int group = static_cast<int>(number);
    const size_t rows = file_.metadata().RowGroup(group)->num_rows();
    const RowSpan own = rows_.Within(std::exchange(first_row_, first_row_ + rows), rows);
    if (own.begin >= own.end) return std::nullopt;
    const auto chunks = Map(leaves_, [&](int leaf) { return file_.ChunkRange(group, leaf); });
    int64_t size = 0;
    for (const ByteRange& request :
         CoalesceRanges(chunks, bytes_->GetSize().ValueOr(0), bytes_->fetch_policy().value()))
      size += request.length;
    return RowGroupFetcher::Job{
        size, [planner = *this, group, chunks, size, filters = spec_.CurrentFilters()] {
          return GuardParquetRead(planner.file_.name(),
                                  [&] { return planner.Fetch(group, chunks, size, filters); });
        }};
  }

 private:
  Result<FetchedRowGroup> Fetch(int group, const std::vector<ByteRange>& chunks, int64_t size,
                                const std::vector<ColumnConstraint>& filters) const {
    // Smaller chunks arrive in about the time of the two requests that each index takes.
    constexpr int64_t kWorthTheIndexes = 4 << 20;
    FetchedRowGroup fetched{RowsThatMaySatisfy(file_, file_.OpenPages(bytes_).get(), group,
                                               spec_.columns, filters, size > kWorthTheIndexes),
                            WithReadAhead(bytes_, query_)};
    if (!fetched.rows.empty()) RETURN_IF_ERROR(fetched.bytes->Prefetch([&] { return chunks; }));
    return fetched;
  }

  const ParquetFile& file_;
  const RangeFilePtr& bytes_;
  const ScanSpec& spec_;
  RowSpan rows_;
  const std::vector<int>& leaves_;
  const TaskContext& query_;
  size_t first_row_ = 0;
};

}  // namespace

std::unique_ptr<RowGroupFetcher> FetchRowGroups(const ParquetFile& file, const RangeFilePtr& bytes,
                                                const ScanSpec& spec, RowSpan rows,
                                                const std::vector<int>& leaves,
                                                const TaskContext& query) {
  return std::make_unique<RowGroupFetcher>(file.metadata().num_row_groups(), kMostBytesAhead,
                                           RowGroupPlanner(file, bytes, spec, rows, leaves, query),
                                           query);
}

}  // namespace bowstring
