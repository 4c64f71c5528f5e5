// Skipping uses three indexes, the cheapest first. The row group's minimum and maximum are in the
// footer. Its Bloom filter takes a read, and is asked only about equality and IN. The page index
// gives each page's bounds and first row, and so the ranges of rows that may match. The scan
// intersects the ranges of all its filters.
//
// Skipping must never lose a row that the filter keeps, though it may keep too many, as the caller
// tests each row. So bounds are used only where statistics.cc trusts their writer, a maximum of
// text may have been truncated, and a filter that keeps NULLs skips only what surely has none.
#include "formats/parquet/skipping.h"

#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include "formats/parquet/statistics.h"

namespace bowstring {
namespace {

bool MayHoldValue(const std::optional<ColumnStatistics>& bounds,
                  const ColumnConstraint& constraint) {
  return !bounds || constraint.Overlaps(bounds->min, bounds->max);
}

// Nothing for a type that is stored otherwise than it is held.
std::optional<uint64_t> BloomHash(const parquet::BloomFilter& filter, parquet::Type::type stored,
                                  const Value& value) {
  if (stored == parquet::Type::BYTE_ARRAY) {
    const parquet::ByteArray bytes(value.text());
    return filter.Hash(&bytes);
  }
  if (stored == parquet::Type::INT32) return filter.Hash(static_cast<int32_t>(*value.AsInteger()));
  if (stored == parquet::Type::INT64) return filter.Hash(static_cast<int64_t>(*value.AsInteger()));
  return std::nullopt;
}

bool MayHoldAny(const parquet::BloomFilter* filter, parquet::Type::type stored,
                const std::vector<Value>& values) {
  return filter == nullptr || std::ranges::any_of(values, [&](const Value& value) {
           const auto hash = BloomHash(*filter, stored, value);
           return !hash || filter->FindHash(*hash);
         });
}

// Some writers call a page all NULL when they have no bounds for it, so only its count is trusted.
std::vector<RowSpan> PagesThatMaySatisfy(const parquet::ColumnIndex& index,
                                         const std::vector<parquet::PageLocation>& pages,
                                         int64_t rows, const PlainDecoder& decoder,
                                         const ColumnConstraint& constraint) {
  if (pages.size() != index.null_pages().size() || pages.empty() || pages[0].first_row_index != 0)
    Corrupt("a page index does not match its pages");
  std::vector<RowSpan> wanted;
  for (size_t i = 0; i < pages.size(); ++i) {
    const int64_t begin = pages[i].first_row_index;
    const int64_t end = i + 1 < pages.size() ? pages[i + 1].first_row_index : rows;
    if (end < begin) Corrupt("a page index is out of order");
    const int64_t nulls = index.has_null_counts() ? index.null_counts()[i] : -1;
    const bool may_hold_value =
        index.null_pages()[i] ? nulls != end - begin
                              : MayHoldValue(DecodeBounds(decoder, index.encoded_min_values()[i],
                                                          index.encoded_max_values()[i]),
                                             constraint);
    if (!may_hold_value && !(constraint.keeps_nulls && nulls != 0)) continue;
    if (wanted.empty() || std::cmp_not_equal(wanted.back().end, begin))
      wanted.push_back({static_cast<size_t>(begin)});
    wanted.back().end = end;
  }
  return wanted;
}

std::vector<RowSpan> RowsThatMaySatisfyOne(const ParquetFile& file,
                                           parquet::ParquetFileReader* reader, int row_group,
                                           const ColumnPath& path,
                                           const ColumnConstraint& constraint, bool reads_indexes) {
  const ParquetFile::Field* field = file.FindField(path);
  if (field == nullptr || !field->column) return {kAllRows};
  // A writer's count of a field's NULLs may leave out those of the structs around it.
  if (constraint.keeps_nulls && !path.fields.empty()) return {kAllRows};
  const auto& flat = field->column;
  const auto group = file.metadata().RowGroup(row_group);
  const auto chunk = group->ColumnChunk(flat->leaf);
  const auto stored = chunk->encoded_statistics();
  const bool may_have_nulls =
      file.metadata().schema()->Column(flat->leaf)->max_definition_level() > 0 &&
      (stored == nullptr || !stored->has_null_count || stored->null_count != 0 ||
       !HasSoundNullCounts(file.metadata(), flat->leaf));
  const auto bounds = flat->has_sound_bounds ? ChunkBounds(*chunk, flat->decoder) : std::nullopt;
  if (!constraint.keeps_nulls || !may_have_nulls) {
    if (!MayHoldValue(bounds, constraint)) return {};
    if (reads_indexes && !constraint.one_of.empty() && chunk->bloom_filter_offset()) {
      const auto filter =
          reader->GetBloomFilterReader().RowGroup(row_group)->GetColumnBloomFilter(flat->leaf);
      if (!MayHoldAny(filter.get(), chunk->type(), constraint.one_of)) return {};
    }
  }
  // Where a chunk's bounds are not believed, those of its pages are no better.
  const bool claims_bounds = stored != nullptr && stored->has_min && stored->has_max;
  if (!reads_indexes || !flat->has_sound_bounds || !chunk->is_stats_set() ||
      (claims_bounds && !bounds) || !chunk->GetColumnIndexLocation() ||
      !chunk->GetOffsetIndexLocation())
    return {kAllRows};
  const auto indexes = reader->GetPageIndexReader()->RowGroup(row_group);
  return PagesThatMaySatisfy(*indexes->GetColumnIndex(flat->leaf),
                             indexes->GetOffsetIndex(flat->leaf)->page_locations(),
                             group->num_rows(), flat->decoder, constraint);
}

}  // namespace

std::vector<RowSpan> RowsThatMaySatisfy(const ParquetFile& file, parquet::ParquetFileReader* reader,
                                        int row_group, std::span<const ColumnPath> columns,
                                        std::span<const ColumnConstraint> constraints,
                                        bool reads_indexes) {
  std::vector wanted{kAllRows};
  for (size_t i = 0; i < constraints.size() && !wanted.empty(); ++i) {
    wanted = Intersect(
        wanted, RowsThatMaySatisfyOne(file, reader, row_group, columns[constraints[i].column],
                                      constraints[i], reads_indexes));
  }
  return wanted;
}

std::vector<RowSpan> Intersect(std::span<const RowSpan> a, std::span<const RowSpan> b) {
  std::vector<RowSpan> both;
  while (!a.empty() && !b.empty()) {
    const RowSpan common{std::max(a[0].begin, b[0].begin), std::min(a[0].end, b[0].end)};
    if (common.begin < common.end) both.push_back(common);
    auto& ends_first = a[0].end < b[0].end ? a : b;
    ends_first = ends_first.subspan(1);
  }
  return both;
}

}  // namespace bowstring
