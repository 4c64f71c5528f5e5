#include "formats/parquet/parquet_file.h"

#include <cmath>

#include <arrow/io/interfaces.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/statistics.h>

#include "formats/file_limits.h"
#include "formats/parquet/footer.h"
#include "formats/readers.h"

namespace bowstring {

// Writers leave NaN out of the bounds, and it is our greatest value, so floats have no maximum.
// A bound that was cut short is still a bound.
ColumnStatistics DecodeBounds(const PlainDecoder& decoder, const std::string& min,
                              const std::string& max) {
  ColumnStatistics bounds{decoder.DecodeBound(min)};
  if (!IsFloating(decoder.type())) {
    bounds.max = decoder.DecodeBound(max);
  } else if (bounds.min && (bounds.min->vector().type() == PhysicalType::kFloat
                                ? std::isnan(bounds.min->As<float>())
                                : std::isnan(bounds.min->As<double>()))) {
    bounds.min.reset();
  }
  return bounds;
}

ParquetFile::ParquetFile(std::string path, std::shared_ptr<arrow::io::RandomAccessFile> file)
    : path_(std::move(path)), file_(std::move(file)), metadata_(ReadFooter(file_)) {
  PARQUET_ASSIGN_OR_THROW(size_, file_->GetSize());
  if (metadata_->num_rows() < 0) Corrupt("the file has a negative number of rows");
  const auto reader = OpenArrow();
  if (const Status status = reader->GetSchema(&schema_); !status.ok()) throw Failure(status);
  if (const Status status = CheckFileSchema(*schema_); !status.ok()) throw Failure(status);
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
  return parquet::ParquetFileReader::Open(file_, parquet::ReaderProperties(FilePool()), metadata_);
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
  parquet::ReaderProperties properties(FilePool());
  properties.enable_buffered_stream();
  properties.set_buffer_size(kReadAhead);
  const bool in_snappy = chunk->compression() == parquet::Compression::SNAPPY;
  const bool always_compressed = metadata_->writer_version().VersionLt(
      parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
  const bool is_ours = in_snappy && !always_compressed;
  const parquet::ColumnDescriptor& descriptor = *metadata_->schema()->Column(column.leaf);
  auto pages = parquet::PageReader::Open(
      properties.GetStream(file_, start, size_ - start), chunk->num_values(),
      is_ours ? parquet::Compression::UNCOMPRESSED : chunk->compression(), properties, descriptor,
      always_compressed);
  const bool is_optional = descriptor.max_definition_level() > 0;
  return std::make_unique<ChunkReader>(ColumnPages{std::move(pages), is_optional, is_ours,
                                                   metadata_->RowGroup(row_group)->num_rows()},
                                       column.decoder);
}

std::unique_ptr<parquet::arrow::FileReader> ParquetFile::OpenArrow() const {
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  auto reader = parquet::arrow::FileReader::Make(FilePool(), OpenPages(), properties);
  if (!reader.ok()) throw Failure(reader.status());
  return reader.MoveValueUnsafe();
}

ColumnStatistics ParquetFile::ChunkStatistics(int row_group, const FlatColumn& column) const {
  const auto chunk = metadata_->RowGroup(row_group)->ColumnChunk(column.leaf);
  const auto stored = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
  ColumnStatistics statistics;
  if (stored == nullptr) return statistics;
  // Before files stated their order, writers compared the bytes of a decimal as if each had a sign.
  const parquet::ColumnDescriptor& described = *metadata_->schema()->Column(column.leaf);
  const bool is_bytes = described.physical_type() == parquet::Type::BYTE_ARRAY ||
                        described.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY;
  const bool is_trusted =
      !is_bytes || described.column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER;
  if (stored->has_min && stored->has_max && is_trusted)
    statistics = DecodeBounds(column.decoder, stored->min(), stored->max());
  if (stored->has_distinct_count) statistics.distinct_count = stored->distinct_count;
  return statistics;
}

ColumnStatistics ParquetFile::Statistics(int column) const {
  // Damaged ones are left for the scan to report.
  return Guarded([&]() -> Result<ColumnStatistics> { return Summarize(column); })
      .ValueOr(ColumnStatistics());
}

ColumnStatistics ParquetFile::Summarize(int column) const {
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
    whole.distinct_count = std::max(static_cast<double>(chunk->data_page_offset()) -
                                        static_cast<double>(chunk->dictionary_page_offset()),
                                    0.0) /
                           kBytesPerEntry;
  }
  // Values that seldom repeat within a row group are taken to be new in the next.
  const auto rows = static_cast<double>(first->num_rows());
  if (whole.distinct_count && *whole.distinct_count > rows / 10) *whole.distinct_count *= groups;
  return whole;
}

Result<BaseTablePtr> OpenParquet(const InputFile& file) {
  return Blaming(file.name(), [&]() -> Result<BaseTablePtr> {
    ASSIGN_OR_RETURN(auto bytes, file.OpenSeekable());
    return std::make_shared<const ParquetFile>(file.name(), std::move(bytes));
  });
}

}  // namespace bowstring
