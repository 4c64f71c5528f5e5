#include "distributed/wire/rows.h"

#include <deque>

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include "common/collections.h"
#include "execution/physical_planner.h"
#include "runtime/cancellation.h"
#include "tables/memory_table.h"
#include "vector/column_builder.h"
#include "vector/from_arrow.h"
#include "vector/hash.h"
#include "vector/take.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;

std::shared_ptr<arrow::Field> WireField(const LogicalType& type) {
  const bool is_word = type.physical() == PhysicalType::kInt64;
  return OutputField(arrow::field("", is_word ? arrow::int64() : type.ToArrow()));
}

// Lets go of each batch once it is written.
Result<BufferPtr> WriteStream(const SchemaPtr& schema, arrow::RecordBatchVector batches) {
  const int64_t framing = 256 + (128 * schema->num_fields());
  int64_t size = framing;
  for (const auto& batch : batches) size += arrow::util::TotalBufferSize(*batch) + framing;
  ASSIGN_OR_RETURN(const auto out, arrow::io::BufferOutputStream::Create(size));
  ASSIGN_OR_RETURN(const auto writer, arrow::ipc::MakeStreamWriter(out, schema));
  for (auto& batch : batches) {
    CheckCancelled();
    RETURN_IF_ERROR(writer->WriteRecordBatch(*std::exchange(batch, nullptr)));
  }
  RETURN_IF_ERROR(writer->Close());
  return out->Finish();
}

Result<std::shared_ptr<arrow::Table>> ReadStream(const BufferPtr& stream) {
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  ASSIGN_OR_RETURN(const auto reader,
                   arrow::ipc::RecordBatchStreamReader::Open(
                       std::make_shared<arrow::io::BufferReader>(stream), options));
  return reader->ToTable();
}

class ExchangeSink : public Sink {
 public:
  ExchangeSink(const SQLSchema& columns, const OutputPartitioning& partitioning,
               const TaskContext& query)
      : partitioning_(partitioning),
        memory_(query.budget(), "output of a piece", "have more pieces"),
        schema_(arrow::schema(
            Map(std::span(columns.fields()).first(partitioning.width),
                [](const SQLField& field) { return WireField(field.logical_type()); }))),
        writer_(schema_) {}

  Worker* AddWorker() override { return &workers_.emplace_back(this); }

  Result<arrow::BufferVector> Finish() {
    arrow::BufferVector streams;
    for (size_t output = 0; output < partitioning_.outputs; ++output) {
      std::vector<Placed> all;
      for (LocalSink& worker : workers_) {
        RETURN_IF_ERROR(worker.Flush(&worker.outputs[output]));
        std::ranges::move(worker.outputs[output].done, std::back_inserter(all));
      }
      std::ranges::stable_sort(all, {}, &Placed::position);
      arrow::RecordBatchVector batches;
      for (Placed& placed : all) batches.push_back(std::move(placed.batch));
      ASSIGN_OR_RETURN(streams.emplace_back(), WriteStream(schema_, std::move(batches)));
    }
    return streams;
  }

 private:
  struct Placed {
    size_t position;
    std::shared_ptr<arrow::RecordBatch> batch;
  };

  // Rows wait here until they are worth a message.
  struct Output {
    std::vector<ColumnBuilder> columns;
    size_t size = 0;
    std::vector<RowIndex> picked;
    std::vector<Placed> done;
  };

  struct LocalSink : BlockingWorker {
    explicit LocalSink(ExchangeSink* divider)
        : owner(*divider), outputs(divider->partitioning_.outputs) {}

    Status Append(Batch batch, size_t at) override {
      for (size_t i = 0; at != position && i < outputs.size(); ++i)
        RETURN_IF_ERROR(Flush(&outputs[i]));
      position = at;
      if (outputs.size() == 1) return Add(batch, std::nullopt, outputs.data());
      // Hash tables and spilling use the hash's own bits, which must stay even within a partition.
      constexpr uint64_t kSalt = 0x5851f42d4c957f2d;
      hashes.resize(batch.size);
      HashRows(PickColumns(batch, owner.partitioning_.keys).columns, hashes.data());
      for (RowIndex row = 0; row < batch.size; ++row) {
        const UInt128 spread = UInt128{HashWord(hashes[row] ^ kSalt)} * outputs.size();
        outputs[static_cast<size_t>(spread >> 64)].picked.push_back(row);
      }
      for (Output& output : outputs) {
        if (!output.picked.empty()) RETURN_IF_ERROR(Add(batch, output.picked, &output));
        output.picked.clear();
      }
      return Status::OK();
    }

    Status Add(const Batch& batch, std::optional<Selection> rows, Output* output) {
      constexpr size_t kMostRows = 16'384;
      constexpr size_t kMostBytes = 4 << 20;
      size_t bytes = 0;
      for (int i = 0; i < owner.schema_->num_fields(); ++i) {
        if (output->size == 0) output->columns.emplace_back(owner.writer_.types()[i]);
        ColumnBuilder& column = output->columns[i];
        rows ? column.Append(batch.columns[i], *rows) : column.Append(batch.columns[i]);
        bytes += column.bytes();
      }
      output->size += rows ? rows->size() : batch.size;
      return output->size < kMostRows && bytes < kMostBytes ? Status::OK() : Flush(output);
    }

    Status Flush(Output* output) {
      if (output->size == 0) return Status::OK();
      const Batch rows{Map(std::exchange(output->columns, {}), std::mem_fn(&ColumnBuilder::View)),
                       std::exchange(output->size, 0)};
      ASSIGN_OR_RETURN(const auto batch, owner.writer_.Write(rows));
      output->done.push_back({position, batch});
      RETURN_IF_ERROR(owner.memory_.Grow(arrow::util::TotalBufferSize(*batch)));
      const auto& check = owner.partitioning_.check_size;
      return check ? check(owner.memory_.held()) : Status::OK();
    }

    ExchangeSink& owner;
    std::vector<Output> outputs;
    std::vector<uint64_t> hashes;
    size_t position = 0;
  };

  const OutputPartitioning& partitioning_;
  MemoryReservation memory_;
  SchemaPtr schema_;
  ArrowWriter writer_;
  std::deque<LocalSink> workers_;
};

}  // namespace

Result<arrow::BufferVector> EncodeRows(const PlanPtr& plan, const OutputPartitioning& partitioning,
                                       const TaskContext& query) {
  const CurrentQuery current(&query);
  ExchangeSink divider(plan->schema(), partitioning, query);
  const PhysicalPtr root = PlanPhysical(plan);
  ExecutionContext context{query};
  ASSIGN_OR_RETURN(Pipeline pipeline, root->OpenAll(&context));
  RETURN_IF_ERROR(Drain(std::move(pipeline), query, &divider));
  return divider.Finish();
}

Result<TablePtr> DecodeRows(const arrow::BufferVector& streams) {
  ASSIGN_OR_RETURN(const auto tables, TryMap(streams, ReadStream));
  auto rows = std::make_shared<MemoryTable>(tables.empty() ? arrow::schema(arrow::FieldVector())
                                                           : tables[0]->schema());
  for (const auto& table : tables) {
    RETURN_IF_ERROR(table->Validate());
    RETURN_IF_ERROR(rows->Append(*table));
  }
  return rows;
}

Result<BufferPtr> EncodeValue(const Value& value) {
  const SchemaPtr schema = arrow::schema({WireField(value.type())});
  ASSIGN_OR_RETURN(const auto row, ArrowWriter(schema).Write({{value.vector()}, 1}));
  return WriteStream(schema, {row});
}

Result<Value> DecodeValue(const BufferPtr& stream, const LogicalType& type) {
  ASSIGN_OR_RETURN(const auto table, ReadStream(stream));
  ASSIGN_OR_RETURN(const Vector row,
                   ArrowReader(type).Read(table->column(0)->chunk(0)->data(), 0, 1));
  return Value::FromRow(type, row, 0);
}

}  // namespace bowstring
