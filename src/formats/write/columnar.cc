// Parquet and Arrow IPC, through Arrow's writers.
#include <arrow/array.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include "common/identifier.h"
#include "common/types.h"
#include "formats/write/encoder.h"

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
                 TypeName(*field->type()), ", which cannot be written as Parquet")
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

}  // namespace

Encoder ParquetEncoder(OptionReader* options) {
  parquet::WriterProperties::Builder builder;
  builder.compression(TakeCodec(options, {"snappy", "zstd", "gzip", "brotli", "lz4_raw"}));
  builder.max_row_group_length(options->Count("row_group_size", 1).value_or(256 << 10));
  builder.enable_store_decimal_as_integer();
  return
      [properties = builder.build()](arrow::RecordBatchReader* rows, arrow::io::OutputStream* out) {
        RETURN_IF_ERROR(CheckStorable(*rows->schema(), *properties));
        const std::shared_ptr<arrow::io::OutputStream> borrowed(out, [](auto*) {});
        ASSIGN_OR_RETURN(const auto writer,
                         parquet::arrow::FileWriter::Open(
                             *rows->schema(), arrow::default_memory_pool(), borrowed, properties,
                             parquet::ArrowWriterProperties::Builder().store_schema()->build()));
        for (const auto& batch : *rows) {
          RETURN_IF_ERROR(batch);
          for (int i = 0; i < (*batch)->num_columns(); ++i)
            RETURN_IF_ERROR(
                CheckNoNullInFixedList(*(*batch)->column_data(i), (*batch)->column_name(i)));
          RETURN_IF_ERROR(writer->WriteRecordBatch(**batch));
        }
        return writer->Close();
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
