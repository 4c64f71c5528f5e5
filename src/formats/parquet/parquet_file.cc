#include "formats/parquet/parquet_file.h"

#include <algorithm>
#include <tuple>

#include <arrow/io/interfaces.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/statistics.h>

#include "common/collections.h"
#include "formats/file_limits.h"
#include "formats/parquet/chunk_pages.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/footer_cache.h"
#include "formats/parquet/schema.h"
#include "formats/parquet/statistics.h"
#include "formats/readers.h"
#include "io/file_pool.h"
#include "types/arrow_type.h"

namespace bowstring {

namespace {

parquet::ReaderProperties PageProperties() {
  parquet::ReaderProperties properties(FilePool());
  properties.set_page_checksum_verification(true);
  return properties;
}

// The library has made lists and maps of all their layouts, the legacy ones too. `outer` has the
// levels of the struct that the field is in, or those of an element of its list.
ParquetFile::Field DescribeField(const parquet::FileMetaData& file,
                                 const parquet::arrow::SchemaField& stored, ArrowType declared,
                                 FieldLevels outer) {
  ParquetFile::Field field{LogicalType::Of(declared), outer};
  // Our limit on nesting keeps levels far below 255.
  if (stored.field->nullable()) ++field.levels.has_value;
  if (stored.is_leaf()) {
    const int leaf = field.first_leaf = stored.column_index;
    field.leaf_count = 1;
    const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf);
    auto decoder = PlainDecoder::For(column, declared);
    if (decoder && column.max_definition_level() == field.levels.has_value &&
        column.max_repetition_level() == field.levels.repetition)
      field.column = {leaf, field.levels, std::move(*decoder), HasSoundBounds(file, leaf)};
    return field;
  }
  field.is_plain_struct = stored.field->type()->id() == arrow::Type::STRUCT;
  while (ArrowType storage = WrappedType(*declared)) declared = std::move(storage);
  FieldLevels inner = field.levels;
  if (declared->id() != arrow::Type::STRUCT) {
    ++inner.repetition;
    inner.has_slot = ++inner.has_value;
  }
  for (int i = 0; i < std::ssize(stored.children); ++i) {
    const ParquetFile::Field& child = field.children.emplace_back(
        DescribeField(file, stored.children[i], declared->fields().at(i)->type(), inner));
    if (field.leaf_count == 0) field.first_leaf = child.first_leaf;
    field.leaf_count += child.leaf_count;
  }
  if (field.type.num_fields() != std::ssize(field.children)) field.children.clear();
  return field;
}

int64_t StartOfChunk(const parquet::ColumnChunkMetaData& chunk) {
  const bool has_dictionary = chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0;
  return has_dictionary ? std::min(chunk.data_page_offset(), chunk.dictionary_page_offset())
                        : chunk.data_page_offset();
}

}  // namespace

ParquetFile::ParquetFile(InputFile file, const RangeFilePtr& bytes)
    : file_(std::move(file)), metadata_(ReadFooter(bytes)) {
  PARQUET_ASSIGN_OR_THROW(size_, bytes->GetSize());
  if (metadata_->num_rows() < 0) Corrupt("the file has a negative number of rows");
  const auto reader = OpenArrow(bytes);
  if (const Status status = reader->GetSchema(&schema_); !status.ok()) throw Failure(status);
  if (const Status status = CheckFileSchema(*schema_); !status.ok()) throw Failure(status);
  auto imported = ImportParquetSchema(*schema_, reader.get());
  if (!imported.ok()) throw Failure(imported.status());
  schema_ = imported.MoveValueUnsafe();
  for (const parquet::arrow::SchemaField& column : reader->manifest().schema_fields) {
    const ArrowType& type = schema_->field(static_cast<int>(fields_.size()))->type();
    fields_.push_back(DescribeField(*metadata_, column, type, {}));
  }
  // Scans compare these types. Arrow caches this on first use, safely, but unseen by TSan.
  std::ignore = schema_->fingerprint();
}

const ParquetFile::Field* ParquetFile::FindField(const ColumnPath& path) const {
  const Field* field = &fields_[path.column];
  for (const int position : path.fields) {
    if (field->children.empty()) return nullptr;
    field = &field->children[position];
  }
  return field;
}

// The row groups are what a scan reads, whatever total the footer states.
std::optional<size_t> ParquetFile::CountRows() const {
  size_t rows = 0;
  for (int group = 0; group < metadata_->num_row_groups(); ++group)
    rows += std::max<int64_t>(metadata_->RowGroup(group)->num_rows(), 0);
  return rows;
}

// The buffered stream may read past the chunk's end.
ByteRange ParquetFile::ChunkRange(int row_group, int leaf) const {
  const auto chunk = metadata_->RowGroup(row_group)->ColumnChunk(leaf);
  return {StartOfChunk(*chunk), std::min(chunk->total_compressed_size(), size_)};
}

size_t ParquetFile::EstimateBytes() const { return EstimateFooterBytes(*metadata_); }

std::unique_ptr<parquet::ParquetFileReader> ParquetFile::OpenPages(
    const RangeFilePtr& bytes) const {
  return parquet::ParquetFileReader::Open(bytes, PageProperties(), metadata_);
}

// The stream runs to the end of the file, as some writers understate a chunk's size. It is read
// only as far as pages are asked for.
ColumnPages ParquetFile::OpenChunk(const RangeFilePtr& bytes, int row_group,
                                   const LeafColumn& column) const {
  const auto chunk = metadata_->RowGroup(row_group)->ColumnChunk(column.leaf);
  if (chunk->crypto_metadata() != nullptr)
    throw Failure(Status::NotImplemented("the column is encrypted"));
  const int64_t start = StartOfChunk(*chunk);
  if (start < 0 || start > size_) Corrupt("a column starts outside the file");
  const bool in_snappy = chunk->compression() == parquet::Compression::SNAPPY;
  const bool always_compressed = metadata_->writer_version().VersionLt(
      parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
  const bool is_ours = in_snappy && !always_compressed;
  const parquet::ColumnDescriptor& descriptor = *metadata_->schema()->Column(column.leaf);
  const auto codec = is_ours ? parquet::Compression::UNCOMPRESSED : chunk->compression();
  auto pages = OpenChunkPages(bytes, {start, chunk->total_compressed_size()}, chunk->num_values(),
                              codec, PageProperties(), descriptor, always_compressed);
  return {std::move(pages), &descriptor, column.levels, is_ours,
          column.levels.repetition > 0 ? chunk->num_values()
                                       : metadata_->RowGroup(row_group)->num_rows()};
}

std::unique_ptr<parquet::arrow::FileReader> ParquetFile::OpenArrow(
    const RangeFilePtr& bytes) const {
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  // Nanoseconds would wrap round outside the years 1677 to 2262.
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  auto reader = parquet::arrow::FileReader::Make(FilePool(), OpenPages(bytes), properties);
  if (!reader.ok()) throw Failure(reader.status());
  return reader.MoveValueUnsafe();
}

ColumnStatistics ParquetFile::ChunkStatistics(int row_group, const LeafColumn& column) const {
  const auto chunk = metadata_->RowGroup(row_group)->ColumnChunk(column.leaf);
  ColumnStatistics statistics = ChunkBounds(*chunk, column.decoder).value_or(ColumnStatistics());
  const auto stored = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
  if (stored != nullptr && stored->has_distinct_count)
    statistics.distinct_count = stored->distinct_count;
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
  if (!flat(column) || groups == 0) return {};
  ColumnStatistics whole;
  bool is_sorted = true;
  const int read = std::min(groups, kMostGroupsRead);
  for (int i = 0; i < read; ++i) {
    const ColumnStatistics part =
        ChunkStatistics(i * (groups - 1) / std::max(read - 1, 1), *flat(column));
    if (i == 0) whole = part;
    is_sorted &= i == 0 || (part.min && whole.max && CompareValues(*part.min, *whole.max) >= 0);
    if (part.min && whole.min && CompareValues(*part.min, *whole.min) < 0) whole.min = part.min;
    if (part.max && whole.max && CompareValues(*part.max, *whole.max) > 0) whole.max = part.max;
  }
  const auto first = metadata_->RowGroup(0);
  const auto chunk = first->ColumnChunk(flat(column)->leaf);
  if (!whole.distinct_count && chunk->has_dictionary_page() &&
      chunk->type() == parquet::Type::BYTE_ARRAY) {
    whole.distinct_count = std::max(static_cast<double>(chunk->data_page_offset()) -
                                        static_cast<double>(chunk->dictionary_page_offset()),
                                    0.0) /
                           kBytesPerEntry;
  }
  // Values that are sorted, or seldom repeat within a row group, are taken to be new in the next.
  const auto rows = static_cast<double>(first->num_rows());
  if (whole.distinct_count && (is_sorted || *whole.distinct_count > rows / 10))
    *whole.distinct_count *= groups;
  return whole;
}

Result<TypedFile> OpenParquet(const InputFile& file) {
  return GuardParquetRead(file.name(), [&]() -> Result<TypedFile> {
    ASSIGN_OR_RETURN(const RangeFilePtr bytes, file.OpenSeekable());
    const auto table = std::make_shared<const ParquetFile>(file, bytes);
    return TypedFile{table, table->EstimateBytes()};
  });
}

}  // namespace bowstring
