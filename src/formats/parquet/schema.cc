#include "formats/parquet/schema.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/schema.h>

#include "common/collections.h"
#include "runtime/cancellation.h"
#include "types/arrow_import.h"
#include "types/arrow_type.h"

namespace bowstring {
namespace {

using parquet::arrow::SchemaField;

// The library reads a column with one of these annotations as bytes or as plain text.
std::optional<TypeId> AnnotatedType(const parquet::LogicalType& annotation, const ArrowType& read) {
  const TypeId plain = LogicalType::Of(read).id();
  if (plain != TypeId::kBlob && plain != TypeId::kVarchar) return std::nullopt;
  if (annotation.is_JSON()) return TypeId::kJson;
  if (annotation.is_enum() && plain == TypeId::kBlob) return TypeId::kVarchar;
  if (read->id() != arrow::Type::FIXED_SIZE_BINARY) return std::nullopt;
  if (annotation.is_UUID()) return TypeId::kUuid;
  return annotation.is_interval() ? std::optional(TypeId::kInterval) : std::nullopt;
}

std::shared_ptr<arrow::Field> WithAnnotations(const SchemaField& column,
                                              const parquet::SchemaDescriptor& file) {
  const std::shared_ptr<arrow::Field>& field = column.field;
  if (column.is_leaf()) {
    const auto type =
        AnnotatedType(*file.Column(column.column_index)->logical_type(), field->type());
    return type ? field->WithType(LogicalType(*type).ToArrow()) : field;
  }
  const arrow::FieldVector children =
      Map(column.children, [&](const SchemaField& child) { return WithAnnotations(child, file); });
  if (std::ranges::equal(children, column.children, {}, {}, &SchemaField::field)) return field;
  return field->WithType(WithFields(field->type(), children));
}

bool IsAllInDictionary(const parquet::ColumnChunkMetaData& chunk) {
  const auto is_plain = [](const parquet::PageEncodingStats& pages) {
    return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
           pages.encoding != parquet::Encoding::RLE_DICTIONARY &&
           pages.encoding != parquet::Encoding::PLAIN_DICTIONARY;
  };
  return chunk.has_dictionary_page() && std::ranges::none_of(chunk.encoding_stats(), is_plain);
}

// Whether the row group has every ordered dictionary within `field` as a dictionary still.
bool KeepsOrder(const SchemaField& field, const parquet::RowGroupMetaData& rows) {
  if (!field.is_leaf()) {
    return std::ranges::all_of(field.children,
                               [&](const SchemaField& child) { return KeepsOrder(child, rows); });
  }
  return !IsOrderedText(*field.field->type()) || rows.num_rows() == 0 ||
         IsAllInDictionary(*rows.ColumnChunk(field.column_index));
}

// The footer says that a dictionary is ordered, but only each row group's has the labels. A writer
// that gave up on its dictionary has lost their order, so such a column stays VARCHAR.
Status ObserveLabels(parquet::arrow::FileReader* reader, int column, SchemaImporter* importer) {
  const SchemaField& field = reader->manifest().schema_fields[column];
  const auto metadata = reader->parquet_reader()->metadata();
  for (int group = 0; group < metadata->num_row_groups(); ++group) {
    if (!KeepsOrder(field, *metadata->RowGroup(group))) return Status::OK();
  }
  RETURN_IF_ERROR(importer->ObserveNoRows(column));
  reader->set_batch_size(1);
  for (int group = 0; group < metadata->num_row_groups(); ++group) {
    CheckCancelled();
    arrow::ArrayVector chunks;
    if (field.is_leaf()) {
      ASSIGN_OR_RETURN(const auto batches,
                       reader->GetRecordBatchReader({group}, {field.column_index}));
      ASSIGN_OR_RETURN(const auto first, batches->Next());
      if (first != nullptr) chunks = first->columns();
    } else {
      // The first row of a list may be empty, and then comes without the dictionary.
      std::shared_ptr<arrow::ChunkedArray> values;
      RETURN_IF_ERROR(reader->RowGroup(group)->Column(column)->Read(&values));
      chunks = values->chunks();
    }
    for (const auto& chunk : chunks) {
      RETURN_IF_ERROR(chunk->Validate());
      importer->Observe(column, *chunk->data());
    }
  }
  return Status::OK();
}

}  // namespace

Result<std::shared_ptr<arrow::Schema>> ImportParquetSchema(const arrow::Schema& given,
                                                           parquet::arrow::FileReader* reader) {
  const parquet::SchemaDescriptor& file = *reader->manifest().descr;
  const auto annotate = [&](const SchemaField& column) { return WithAnnotations(column, file); };
  SchemaImporter importer(
      arrow::schema(Map(reader->manifest().schema_fields, annotate), given.metadata()));
  for (const int column : importer.unlabelled())
    RETURN_IF_ERROR(ObserveLabels(reader, column, &importer));
  return importer.Finish();
}

}  // namespace bowstring
