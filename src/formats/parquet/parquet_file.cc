#include "formats/parquet/parquet_file.h"

#include <cmath>

#include <arrow/io/interfaces.h>
#include <parquet/arrow/schema.h>
#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/exception.h>
#include <parquet/statistics.h>

#include "formats/files.h"

namespace bowstring {
namespace {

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

}  // namespace

ParquetFile::ParquetFile(std::string path, std::shared_ptr<arrow::io::RandomAccessFile> file)
    : path_(std::move(path)), file_(std::move(file)), metadata_(parquet::ReadMetaData(file_)) {
  PARQUET_ASSIGN_OR_THROW(size_, file_->GetSize());
  const auto reader = OpenArrow();
  if (const Status status = reader->GetSchema(&schema_); !status.ok()) throw Failure(status);
  for (const parquet::arrow::SchemaField& field : reader->manifest().schema_fields) {
    const auto decoder = field.is_leaf()
                             ? PlainDecoder::For(*metadata_->schema()->Column(field.column_index),
                                                 field.field->type())
                             : std::nullopt;
    flat_.push_back(decoder ? std::optional(FlatColumn{field.column_index, *decoder})
                            : std::nullopt);
  }
}

std::unique_ptr<parquet::ParquetFileReader> ParquetFile::OpenPages() const {
  return parquet::ParquetFileReader::Open(file_, parquet::default_reader_properties(), metadata_);
}

// The stream runs to the end of the file, as some writers understate a chunk's size. It is read
// only as far as pages are asked for.
std::unique_ptr<ChunkReader> ParquetFile::OpenChunk(int row_group, const FlatColumn& column) const {
  constexpr int64_t kReadAhead = 32 << 10;
  const auto chunk = metadata_->RowGroup(row_group)->ColumnChunk(column.leaf);
  if (chunk->crypto_metadata() != nullptr)
    throw Failure(Status::NotImplemented("the column is encrypted"));
  int64_t start = chunk->data_page_offset();
  if (chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0)
    start = std::min(start, chunk->dictionary_page_offset());
  if (start < 0 || start > size_) Corrupt("a column starts outside the file");
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_buffer_size(kReadAhead);
  const bool in_snappy = chunk->compression() == parquet::Compression::SNAPPY;
  const bool always_compressed = metadata_->writer_version().VersionLt(
      parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
  const bool is_ours = in_snappy && !always_compressed;
  const parquet::ColumnDescriptor& descriptor = *metadata_->schema()->Column(column.leaf);
auto pages = parquet::PageReader::Open(
      properties.GetStream(file_, start, size_ - start), chunk->num_values(),
      is_ours ? parquet::Compression::UNCOMPRESSED : chunk->compression(), properties, descriptor, always_compressed);
  const bool is_optional = descriptor.max_definition_level() > 0;
  return std::make_unique<ChunkReader>(ColumnPages{std::move(pages), is_optional, is_ours},
                                       column.decoder);
}

std::unique_ptr<parquet::arrow::FileReader> ParquetFile::OpenArrow() const {
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  auto reader =
      parquet::arrow::FileReader::Make(arrow::default_memory_pool(), OpenPages(), properties);
  if (!reader.ok()) throw Failure(reader.status());
  return reader.MoveValueUnsafe();
}

// Writers leave NaN out of the bounds, and it is our greatest value, so floats have no maximum.
// A bound that was cut short is still a bound.
ColumnStatistics ParquetFile::ChunkStatistics(int row_group, const FlatColumn& column) const {
  const auto chunk = metadata_->RowGroup(row_group)->ColumnChunk(column.leaf);
  const auto stored = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
  ColumnStatistics statistics;
  if (stored == nullptr) return statistics;
  if (stored->has_distinct_count) statistics.distinct_count = stored->distinct_count;
  if (!stored->has_min || !stored->has_max) return statistics;
  statistics.min = column.decoder.DecodeBound(stored->min());
  if (!IsFloating(column.decoder.type())) {
    statistics.max = column.decoder.DecodeBound(stored->max());
  } else if (statistics.min && (statistics.min->vector().type() == PhysicalType::kFloat
                                    ? std::isnan(statistics.min->As<float>())
                                    : std::isnan(statistics.min->As<double>()))) {
    statistics.min.reset();
  }
  return statistics;
}

ColumnStatistics ParquetFile::Statistics(int column) const {
  constexpr int kMostGroupsRead = 8;
  constexpr double kBytesPerEntry = 12;
  const int groups = metadata_->num_row_groups();
  if (!flat_[column] || groups == 0) return {};
  ColumnStatistics whole;
  const int read = std::min(groups, kMostGroupsRead);
  for (int i = 0; i < read; ++i) {
    const ColumnStatistics part =
        ChunkStatistics(i * (groups - 1) / std::max(read - 1, 1), *flat_[column]);
    if (i == 0) whole = part;
    if (part.min && whole.min && CompareValues(*part.min, *whole.min) < 0) whole.min = part.min;
    if (part.max && whole.max && CompareValues(*part.max, *whole.max) > 0) whole.max = part.max;
  }
  const auto first = metadata_->RowGroup(0);
  const auto chunk = first->ColumnChunk(flat_[column]->leaf);
  if (!whole.distinct_count && chunk->has_dictionary_page() &&
      chunk->type() == parquet::Type::BYTE_ARRAY) {
    whole.distinct_count =
        static_cast<double>(chunk->data_page_offset() - chunk->dictionary_page_offset()) /
        kBytesPerEntry;
  }
  // Values that seldom repeat within a row group are taken to be new in the next.
  const auto rows = static_cast<double>(first->num_rows());
  if (whole.distinct_count && *whole.distinct_count > rows / 10) *whole.distinct_count *= groups;
  return whole;
}

bool ParquetFile::MaySatisfy(parquet::ParquetFileReader* reader, int row_group, int column,
                             const ColumnConstraint& constraint) const {
  if (!flat_[column]) return true;
  const int leaf = flat_[column]->leaf;
  const auto chunk = metadata_->RowGroup(row_group)->ColumnChunk(leaf);
  if (constraint.keeps_nulls && metadata_->schema()->Column(leaf)->max_definition_level() > 0) {
    const auto stored = chunk->encoded_statistics();
    if (stored == nullptr || !stored->has_null_count || stored->null_count > 0) return true;
  }
  const ColumnStatistics bounds = ChunkStatistics(row_group, *flat_[column]);
  const auto overlaps = [&](const std::optional<Value>& min, const std::optional<Value>& max) {
    return !(min && bounds.max && CompareValues(*min, *bounds.max) > 0) &&
           !(max && bounds.min && CompareValues(*max, *bounds.min) < 0);
  };
  if (!overlaps(constraint.min, constraint.max)) return false;
  if (constraint.one_of.empty()) return true;
  if (std::ranges::none_of(constraint.one_of,
                           [&](const Value& value) { return overlaps(value, value); }))
    return false;
  if (!chunk->bloom_filter_offset()) return true;
  const auto filter =
      reader->GetBloomFilterReader().RowGroup(row_group)->GetColumnBloomFilter(leaf);
  return filter == nullptr || std::ranges::any_of(constraint.one_of, [&](const Value& value) {
           const auto hash = BloomHash(*filter, chunk->type(), value);
           return !hash || filter->FindHash(*hash);
         });
}

Result<ProviderPtr> OpenParquet(const std::string& path) {
  ASSIGN_OR_RETURN(const auto file, OpenForReading(path));
  const auto opened = Guarded(
      [&]() -> Result<ProviderPtr> { return std::make_shared<const ParquetFile>(path, file); });
  return opened.ok() ? opened : CannotRead(path, opened.status());
}

}  // namespace bowstring
