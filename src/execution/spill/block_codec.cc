// A vector is a Header, the indices of a dictionary, and then its slots: validity, then values.
// Strings are their sizes and then their bytes. Opaque values are an Arrow IPC stream.
#include "execution/spill/block_codec.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "vector/compact.h"
#include "vector/from_arrow.h"
#include "vector/take.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

struct Header {
  uint32_t rows;
  uint32_t slots;
  uint32_t children;
  PhysicalType type;
  Vector::Encoding encoding;
  uint16_t has_validity;
};

class Writer {
 public:
  Result<EncodedBatch> Write(const Batch& batch) && {
    Put(batch.size);
    Put(batch.columns.size());
    for (const Vector& column : batch.columns) RETURN_IF_ERROR(Write(column));
    out_.decoded_bytes += out_.size;
    return std::move(out_);
  }

 private:
  char* Extend(size_t bytes) {
    constexpr size_t kSmallest = 4096;
    if (!out_.buffer || out_.size + bytes > out_.buffer.size())
      out_.buffer = out_.buffer.Enlarged(out_.size, std::max(kSmallest, bytes + (2 * out_.size)));
    return out_.buffer.as<char>() + std::exchange(out_.size, out_.size + bytes);
  }

  void Put(const void* data, size_t bytes) {
    std::copy_n(static_cast<const char*>(data), bytes, Extend(bytes));
  }
  void Put(const auto& value) { Put(&value, sizeof(value)); }

  Status Write(const Vector& given) {
    const Vector vector = 2 * given.slot_count() <= given.size() ? given : Flatten(given);
    const Vector slots = WithoutUnusedElements(vector.slots());
    Put(Header{static_cast<uint32_t>(vector.size()), static_cast<uint32_t>(slots.size()),
               static_cast<uint32_t>(slots.children().size()), slots.type(), vector.encoding(),
               slots.validity() != nullptr});
    out_.decoded_bytes += kBytesPerVector;
    if (!vector.is_flat()) out_.decoded_bytes += vector.size() * WidthOf(vector.type());
    if (vector.is_dictionary()) Put(vector.indices(), vector.size() * sizeof(RowIndex));
    if (slots.validity() != nullptr) Put(slots.validity(), slots.size());
    if (slots.type() == PhysicalType::kOpaque) return WriteOpaque(slots);
    if (slots.type() == PhysicalType::kString) {
      WriteStrings(slots);
    } else {
      Put(slots.raw_values(), slots.size() * WidthOf(slots.type()));
    }
    for (const Vector& child : slots.children()) RETURN_IF_ERROR(Write(child));
    return Status::OK();
  }

  void WriteStrings(const Vector& strings) {
    const std::span texts(strings.values<StringRef>(), strings.size());
    const auto size_of = [&, valid = strings.validity()](size_t row) -> uint32_t {
      return valid == nullptr || valid[row] != 0 ? texts[row].size() : 0;
    };
    char* sizes = Extend(texts.size() * sizeof(uint32_t));
    size_t total = 0;
    for (size_t row = 0; row < texts.size(); ++row) {
      const uint32_t size = size_of(row);
      std::memcpy(sizes + (row * sizeof(size)), &size, sizeof(size));
      total += size;
    }
    Put(total);
    char* next = Extend(total);
    for (size_t row = 0; row < texts.size(); next += size_of(row++)) {
      if (size_of(row) > StringRef::kInlineSize) {
        std::memcpy(next, texts[row].data(), size_of(row));
      } else {
        std::memcpy(next, texts[row].data(), StringRef::kInlineSize);
      }
    }
    out_.decoded_bytes += texts.size() * (sizeof(StringRef) - sizeof(uint32_t));
  }

  Status WriteOpaque(const Vector& values) {
    size_t row = 0;
    while (row < values.size() && values.IsNull(row)) ++row;
    if (row == values.size()) {
      Put(size_t{0});
      return Status::OK();
    }
    const auto schema = arrow::schema({arrow::field("", values.At<OpaqueRef>(row).array->type)});
    ASSIGN_OR_RETURN(const auto batch, ArrowWriter(schema).Write({{values}, values.size()}));
    ASSIGN_OR_RETURN(const auto stream, arrow::io::BufferOutputStream::Create());
    ASSIGN_OR_RETURN(const auto writer, arrow::ipc::MakeStreamWriter(stream, schema));
    RETURN_IF_ERROR(writer->WriteRecordBatch(*batch));
    ASSIGN_OR_RETURN(const auto bytes, stream->Finish());
    Put(static_cast<size_t>(bytes->size()));
    Put(bytes->data(), bytes->size());
    return Status::OK();
  }

  EncodedBatch out_;
};

class Reader {
 public:
  explicit Reader(const char* bytes) : next_(bytes) {}

  Result<Batch> ReadBatch() {
    Batch batch{{}, Get<size_t>()};
    ASSIGN_OR_RETURN(batch.columns, ReadVectors(Get<size_t>()));
    return batch;
  }

 private:
  const char* Skip(size_t bytes) { return std::exchange(next_, next_ + bytes); }
  Buffer GetBuffer(size_t bytes) { return Buffer::Copy(Skip(bytes), bytes); }

  template <typename T>
  T Get() {
    T value;
    std::memcpy(&value, Skip(sizeof(T)), sizeof(T));
    return value;
  }

  Result<std::vector<Vector>> ReadVectors(size_t count) {
    std::vector<Vector> vectors(count);
    for (Vector& vector : vectors) {
      ASSIGN_OR_RETURN(vector, ReadVector());
    }
    return vectors;
  }

  Result<Vector> ReadVector() {
    const auto header = Get<Header>();
    const Buffer indices = header.encoding == Vector::Encoding::kDictionary
                               ? GetBuffer(header.rows * sizeof(RowIndex))
                               : Buffer();
    const Buffer validity = header.has_validity != 0 ? GetBuffer(header.slots) : Buffer();
    ASSIGN_OR_RETURN(Vector slots, ReadValues(header));
    if (validity) slots.SetValidity(validity);
    if (header.encoding == Vector::Encoding::kConstant) return Vector::Constant(slots, header.rows);
    if (!indices) return slots;
    return Vector::Dictionary(slots, header.rows, indices.as<RowIndex>(), indices.owner());
  }

  Result<Vector> ReadValues(const Header& header) {
    if (header.type == PhysicalType::kString) return ReadStrings(header.slots);
    if (header.type == PhysicalType::kOpaque) return ReadOpaque(header.slots);
    const Buffer bytes = GetBuffer(header.slots * WidthOf(header.type));
    const Vector values = Vector::Wrap(header.type, header.slots, bytes.as<void>(), bytes.owner());
    ASSIGN_OR_RETURN(std::vector<Vector> children, ReadVectors(header.children));
    if (header.type == PhysicalType::kStruct)
      return Vector::Struct(std::move(children), header.slots);
    return header.type == PhysicalType::kList ? Vector::List(values, children[0]) : values;
  }

  Vector ReadStrings(size_t count) {
    Reader sizes(Skip(count * sizeof(uint32_t)));
    const Buffer bytes = GetBuffer(Get<size_t>());
    Vector strings = Vector::Uninitialized(PhysicalType::kString, count);
    const char* next = bytes.as<char>();
    for (StringRef& text : std::span(strings.mutable_values<StringRef>(), count)) {
      text = StringRef::FromPadded(next, sizes.Get<uint32_t>());
      next += text.size();
    }
    strings.KeepAlive(bytes.owner());
    return strings;
  }

  Result<Vector> ReadOpaque(size_t count) {
    const auto size = Get<size_t>();
    if (size == 0) return Vector::Allocate(PhysicalType::kOpaque, count);
    ASSIGN_OR_RETURN(const std::shared_ptr<arrow::Buffer> bytes, arrow::AllocateBuffer(size));
    std::memcpy(bytes->mutable_data(), Skip(size), size);
    ASSIGN_OR_RETURN(const auto stream, arrow::ipc::RecordBatchStreamReader::Open(
                                            std::make_shared<arrow::io::BufferReader>(bytes)));
    ASSIGN_OR_RETURN(const auto batch, stream->Next());
    return ArrowReader().Read(batch->column_data(0), 0, count);
  }

  const char* next_;
};

}  // namespace

Result<EncodedBatch> Encode(const Batch& batch) { return Writer().Write(batch); }

Result<Batch> Decode(std::span<const char> bytes) { return Reader(bytes.data()).ReadBatch(); }

}  // namespace bowstring
