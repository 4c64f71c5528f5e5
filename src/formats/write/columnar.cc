// Parquet and Arrow IPC, through Arrow's writers.
#include <arrow/array.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/base64.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>

#include "common/identifier.h"
#include "formats/write/encoder.h"
#include "formats/write/parquet_layouts.h"
#include "formats/write/writer_memory.h"
#include "io/error_capture.h"
#include "io/file_pool.h"
#include "types/logical_type.h"

namespace bowstring {
namespace {

Compression TakeCodec(OptionReader* options, std::vector<std::string> codecs) {
  const std::string usual = codecs[0];
  codecs.insert(codecs.end(), {"none", "uncompressed"});
  const std::string name = options->Choice("compression codec", codecs).value_or(usual);
  return arrow::util::Codec::GetCompressionType(name).ValueOr(Compression::UNCOMPRESSED);
}

Status CheckStorable(const arrow::Schema& schema, const parquet::WriterProperties& properties) {
  for (const auto& field : schema.fields()) {
    const arrow::Schema alone({field});
    std::shared_ptr<parquet::SchemaDescriptor> ignored;
    if (parquet::arrow::ToParquetSchema(&alone, properties, &ignored).ok()) continue;
    return Error(ErrorCode::kNotSupported, "column ", Quoted(field->name()), " is ",
                 LogicalType::Of(field->type()).name(), ", which cannot be written as Parquet")
        .Hint("cast it, or write Arrow IPC")
        .ToStatus();
  }
  return Status::OK();
}

// Arrow writes such a file, and then cannot read it.
Status CheckNoNullInFixedList(const arrow::ArrayData& values, const std::string& column) {
  if (values.type->id() == arrow::Type::FIXED_SIZE_LIST && values.GetNullCount() > 0) {
    return Error(ErrorCode::kNotSupported, "column ", Quoted(column),
                 " has a NULL list of a fixed size, which cannot be written as Parquet")
        .Hint("cast it to a list, or write Arrow IPC")
        .ToStatus();
  }
  for (const auto& child : values.child_data)
    RETURN_IF_ERROR(CheckNoNullInFixedList(*child, column));
  return Status::OK();
}

// As parquet::arrow::FileWriter::Open with store_schema, but for the layouts of our own.
Result<std::unique_ptr<parquet::arrow::FileWriter>> OpenWriter(
    const arrow::Schema& schema, const std::shared_ptr<parquet::WriterProperties>& properties,
    arrow::io::OutputStream* out) {
  const auto packed = WithStandIns(schema);
  RETURN_IF_ERROR(CheckStorable(*packed, *properties));
  std::shared_ptr<parquet::SchemaDescriptor> stored;
  RETURN_IF_ERROR(parquet::arrow::ToParquetSchema(packed.get(), *properties, &stored));
  ASSIGN_OR_RETURN(const auto serialized, arrow::ipc::SerializeSchema(*SchemaToRecord(schema)));
  const auto metadata = schema.HasMetadata() ? schema.metadata()->Copy()
                                             : std::make_shared<arrow::KeyValueMetadata>();
  RETURN_IF_ERROR(
      metadata->Set("ARROW:schema", arrow::util::base64_encode(std::string_view(*serialized))));
  const std::shared_ptr<arrow::io::OutputStream> borrowed(out, [](auto*) {});
  std::unique_ptr<parquet::ParquetFileWriter> pages;
  PARQUET_CATCH_NOT_OK(pages = parquet::ParquetFileWriter::Open(
                           borrowed, WithTrueTypes(*stored, schema), properties, metadata));
  std::unique_ptr<parquet::arrow::FileWriter> writer;
  RETURN_IF_ERROR(parquet::arrow::FileWriter::Make(
      FilePool(), std::move(pages), packed, parquet::default_arrow_writer_properties(), &writer));
  return writer;
}

// A row group stays in memory until it ends, so one of wide rows ends early.
Status WriteRowGroups(arrow::RecordBatchReader* rows, int64_t group_rows,
                      parquet::arrow::FileWriter* writer) {
  WriterMemory memory(512 << 20);
  int64_t gathered_rows = 0;
  size_t gathered_bytes = 0;
  for (const auto& next : *rows) {
    RETURN_IF_ERROR(next);
    const arrow::RecordBatch& batch = **next;
    for (int i = 0; i < batch.num_columns(); ++i)
      RETURN_IF_ERROR(CheckNoNullInFixedList(*batch.column_data(i), batch.column_name(i)));
    if (memory.is_full()) {
      RETURN_IF_ERROR(writer->NewBufferedRowGroup());
      gathered_rows = 0;
      gathered_bytes = 0;
    } else if (gathered_rows >= group_rows) {
      // The library has begun a new group by itself.
      gathered_bytes = 0;
    }
    gathered_rows = (gathered_rows % group_rows) + batch.num_rows();
    gathered_bytes += arrow::util::TotalBufferSize(batch);
    RETURN_IF_ERROR(memory.Hold(gathered_bytes));
    ASSIGN_OR_RETURN(const auto packed, ToStandIns(batch, writer->schema()));
    RETURN_IF_ERROR(writer->WriteRecordBatch(*packed));
  }
  return writer->Close();
}

}  // namespace

Encoder ParquetEncoder(OptionReader* options) {
  parquet::WriterProperties::Builder builder;
  builder.compression(TakeCodec(options, {"snappy", "zstd", "gzip", "brotli", "lz4_raw"}));
  builder.max_row_group_length(options->Count("row_group_size", 1).value_or(256 << 10));
  builder.memory_pool(ThrowingFilePool());
  builder.enable_store_decimal_as_integer();
  return
      [properties = builder.build()](arrow::RecordBatchReader* rows, arrow::io::OutputStream* out) {
        ASSIGN_OR_RETURN(const auto writer, OpenWriter(*rows->schema(), properties, out));
        const ErrorCapture cause;
        const Status status = Guarded(
            [&] { return WriteRowGroups(rows, properties->max_row_group_length(), writer.get()); });
        return cause.status() & status;
      };
}

Encoder IpcEncoder(OptionReader* options, bool as_stream) {
  const Compression codec = TakeCodec(options, {"none", "zstd", "lz4"});
  return [=](arrow::RecordBatchReader* rows, arrow::io::OutputStream* out) {
    arrow::ipc::IpcWriteOptions settings;
    settings.use_threads = false;
    ASSIGN_OR_RETURN(settings.codec, arrow::util::Codec::Create(codec));
    ASSIGN_OR_RETURN(const auto writer,
                     as_stream ? arrow::ipc::MakeStreamWriter(out, rows->schema(), settings)
                               : arrow::ipc::MakeFileWriter(out, rows->schema(), settings));
    for (const auto& batch : *rows) {
      RETURN_IF_ERROR(batch);
      RETURN_IF_ERROR(writer->WriteRecordBatch(**batch));
    }
    return writer->Close();
  };
}

}  // namespace bowstring
