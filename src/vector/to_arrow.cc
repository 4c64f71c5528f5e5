#include "vector/to_arrow.h"

#include <array>
#include <cstring>
#include <numeric>

#include <arrow/array.h>
#include <arrow/array/builder_base.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include "common/collections.h"
#include "runtime/large_values.h"
#include "types/arrow_import.h"
#include "types/enum.h"
#include "types/wide_numbers.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

class SharedBuffer : public arrow::Buffer {
 public:
  SharedBuffer(const void* data, size_t size, Owner owner)
      : Buffer(static_cast<const uint8_t*>(data), static_cast<int64_t>(size)),
        owner_(std::move(owner)) {}

 private:
  Owner owner_;
};

BufferPtr Share(const Buffer& buffer) {
  return std::make_shared<SharedBuffer>(buffer.as<void>(), buffer.size(), buffer.owner());
}

BufferPtr PackBits(const uint8_t* bytes, size_t size) {
  if (bytes == nullptr) return nullptr;
  const Buffer bits = Buffer::Zeroed((size + 7) / 8);
  auto* out = bits.as<uint8_t>();
  size_t at = 0;
  for (uint64_t eight = 0; at + 8 <= size; at += 8) {
    std::memcpy(&eight, bytes + at, 8);
    // The product has the low bit of each byte in its top byte.
    out[at / 8] = (eight * 0x0102040810204080) >> 56;
  }
  for (; at < size; ++at) out[at / 8] |= bytes[at] << (at % 8);
  return Share(bits);
}

template <typename From, typename To, typename Function>
BufferPtr Convert(const Vector& vector, Function convert) {
  const Buffer buffer = Buffer::Of<To>(vector.size());
  const From* values = vector.values<From>();
  std::transform(values, values + vector.size(), buffer.as<To>(), convert);
  return Share(buffer);
}

Status BatchTooLarge() {
  return Error(ErrorCode::kLimitExceeded, "one batch of a column is larger than 2 GiB")
      .Hint("lower batch_size")
      .ToStatus();
}

// The offsets of strings or lists that are laid end to end.
template <typename Offset, typename Size>
Result<Buffer> Offsets(const Vector& vector, Size size_of) {
  Buffer buffer = Buffer::Of<Offset>(vector.size() + 1);
  size_t total = 0;
  for (size_t row = 0; row < vector.size(); ++row) {
    buffer.as<Offset>()[row] = static_cast<Offset>(total);
    total += vector.IsNull(row) ? 0 : size_of(row);
  }
  if (total > static_cast<size_t>(std::numeric_limits<Offset>::max())) return BatchTooLarge();
  buffer.as<Offset>()[vector.size()] = static_cast<Offset>(total);
  return buffer;
}

template <typename Offset>
Status WriteStrings(const Vector& vector, arrow::ArrayData* array) {
  const auto* strings = vector.values<StringRef>();
  ASSIGN_OR_RETURN(const Buffer buffer,
                   Offsets<Offset>(vector, [=](size_t row) { return strings[row].size(); }));
  const Offset* offsets = buffer.as<Offset>();
  const Buffer bytes = Buffer::Allocate(offsets[vector.size()]);
  char* out = bytes.as<char>();
  constexpr size_t kAhead = 16;
  for (size_t row = 0; row < vector.size(); ++row) {
    if (row + kAhead < vector.size()) __builtin_prefetch(strings[row + kAhead].data());
    if (strings[row].is_inline()) {
      std::memcpy(out + offsets[row], strings[row].data(), StringRef::kInlineSize);
    } else {
      std::memcpy(out + offsets[row], strings[row].data(), offsets[row + 1] - offsets[row]);
    }
  }
  Extend(&array->buffers, std::array{Share(buffer), Share(bytes)});
  return Status::OK();
}

template <typename Offset>
Status WriteLists(const Vector& vector, const LogicalType& meaning, arrow::ArrayData* array) {
  const Vector compact = Concatenate(std::array{vector, vector.Slice(0, 0)});
  ASSIGN_OR_RETURN(const Buffer offsets, Offsets<Offset>(compact, [&](size_t row) {
                     return compact.At<ListRef>(row).size;
                   }));
  ASSIGN_OR_RETURN(const ArrayPtr elements, ToArrow(compact.children()[0], meaning.element(),
                                                    array->type->field(0)->type()));
  if (array->type->id() == Type::MAP &&
      (elements->null_count() > 0 || elements->data()->child_data[0]->GetNullCount() > 0)) {
    return Error(ErrorCode::kInvalidArgument, "a key of a map is NULL").ToStatus();
  }
  array->buffers.push_back(Share(offsets));
  array->child_data = {elements->data()};
  return Status::OK();
}

// Even a NULL has its elements in this layout.
Status WriteFixedSizeLists(const Vector& vector, const LogicalType& meaning,
                           arrow::ArrayData* array) {
  const size_t length = static_cast<const arrow::FixedSizeListType&>(*array->type).list_size();
  if (vector.size() * length > INT32_MAX) return BatchTooLarge();
  CheckRoom(vector.size() * length * sizeof(RowIndex));
  std::vector<RowIndex> rows(vector.size() * length, kNoRow);
  for (size_t row = 0; row < vector.size(); ++row) {
    if (vector.IsNull(row)) continue;
    const ListRef list = vector.At<ListRef>(row);
    if (list.size != length) {
      return Error(ErrorCode::kInvalidCast, "a list has ", list.size, " elements, not ", length)
          .ToStatus();
    }
    std::iota(rows.data() + (row * length), rows.data() + ((row + 1) * length), list.offset);
  }
  const Vector& all = vector.children()[0];
  const Vector own = vector.validity() != nullptr ? TakeOrNull(all, rows) : Take(all, rows);
  ASSIGN_OR_RETURN(const ArrayPtr elements,
                   ToArrow(own, meaning.element(), array->type->field(0)->type()));
  array->child_data = {elements->data()};
  return Status::OK();
}

BufferPtr FixedWidthValues(const Vector& vector, const arrow::DataType& type) {
  if (type.id() == Type::BOOL) return PackBits(vector.values<uint8_t>(), vector.size());
  if (type.id() == Type::DECIMAL128 && vector.type() == PhysicalType::kInt64) {
    return Convert<int64_t, Int128>(vector, [](int64_t value) { return value; });
  }
  if (type.id() == Type::DECIMAL256) {
    if (vector.type() == PhysicalType::kInt128) return Convert<Int128, Int256>(vector, ToInt256);
    if (vector.type() == PhysicalType::kInt64) return Convert<int64_t, Int256>(vector, ToInt256);
    return Convert<StringRef, Int256>(
        vector, [](const StringRef& bytes) { return FromWideBytes(bytes.view()); });
  }
  return std::make_shared<SharedBuffer>(vector.raw_values(), vector.size() * WidthOf(vector.type()),
                                        vector.values_owner());
}

Result<ArrayPtr> WriteOpaque(const Vector& vector, const ArrowType& type) {
  ASSIGN_OR_RETURN(const auto builder, arrow::MakeBuilderExactIndex(type));
  for (size_t row = 0; row < vector.size(); ++row) {
    const auto& value = vector.At<OpaqueRef>(row);
    RETURN_IF_ERROR(vector.IsNull(row) ? builder->AppendNull()
                                       : builder->AppendArraySlice(*value.array, value.row, 1));
  }
  return builder->Finish();
}

// Layouts that Arrow makes from the canonical one.
bool NeedsArrowCast(Type::type id) {
  return id == Type::STRING_VIEW || id == Type::BINARY_VIEW || id == Type::FIXED_SIZE_BINARY ||
         id == Type::DECIMAL32 || id == Type::DECIMAL64 || id == Type::HALF_FLOAT ||
         id == Type::DATE64 || id == Type::TIME32;
}

}  // namespace

Result<ArrayPtr> ToArrow(const Vector& encoded, const LogicalType& meaning, const ArrowType& type) {
  const Vector vector = Flatten(encoded);
  const Type::type id = type->id();
  const auto size = static_cast<int64_t>(vector.size());
  if (id == Type::NA) return std::make_shared<arrow::NullArray>(size);
  if (id == Type::EXTENSION) {
    ASSIGN_OR_RETURN(
        const ArrayPtr storage,
        ToArrow(vector, meaning, static_cast<const arrow::ExtensionType&>(*type).storage_type()));
    return arrow::ExtensionType::WrapArray(type, storage);
  }
  if (vector.type() == PhysicalType::kOpaque) return WriteOpaque(vector, type);
  if (NeedsArrowCast(id)) {
    const ArrowType plain = LogicalType::Of(type).ToArrow();
    ASSIGN_OR_RETURN(const ArrayPtr array, ToArrow(vector, meaning, plain));
    return arrow::compute::Cast(*array, type);
  }

  const auto array =
      arrow::ArrayData::Make(type, size, {PackBits(vector.validity(), vector.size())});
  if (id == Type::DICTIONARY) array->dictionary = meaning.labels().array()->data();
  if (vector.type() == PhysicalType::kString && id != Type::DECIMAL256) {
    RETURN_IF_ERROR(arrow::is_large_binary_like(id) ? WriteStrings<int64_t>(vector, array.get())
                                                    : WriteStrings<int32_t>(vector, array.get()));
  } else if (id == Type::FIXED_SIZE_LIST) {
    RETURN_IF_ERROR(WriteFixedSizeLists(vector, meaning, array.get()));
  } else if (vector.type() == PhysicalType::kList) {
    RETURN_IF_ERROR(id == Type::LARGE_LIST ? WriteLists<int64_t>(vector, meaning, array.get())
                                           : WriteLists<int32_t>(vector, meaning, array.get()));
  } else if (vector.type() == PhysicalType::kStruct) {
    for (int i = 0; i < type->num_fields(); ++i) {
      ASSIGN_OR_RETURN(const ArrayPtr field,
                       ToArrow(FieldOf(vector, i), meaning.field(i).type, type->field(i)->type()));
      array->child_data.push_back(field->data());
    }
  } else {
    array->buffers.push_back(FixedWidthValues(vector, *type));
  }
  return arrow::MakeArray(array);
}

Result<ArrayPtr> ToArrow(const Vector& encoded, const LogicalType& type) {
  return ToArrow(encoded, type, OutputType(type.ToArrow()));
}

Result<std::shared_ptr<arrow::Scalar>> ToScalar(const Value& value, const ArrowType& type) {
  ASSIGN_OR_RETURN(const ArrayPtr row, ToArrow(value.vector(), value.type(), type));
  return row->GetScalar(0);
}

ArrowWriter::ArrowWriter(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {
  for (const auto& field : schema_->fields())
    types_.push_back(LogicalType::Of(ImportField(field)->type()));
}

Result<std::shared_ptr<arrow::RecordBatch>> ArrowWriter::Write(const Batch& batch) const {
  arrow::ArrayVector arrays(batch.columns.size());
  for (int i = 0; i < schema_->num_fields(); ++i) {
    ASSIGN_OR_RETURN(arrays[i], ToArrow(batch.columns[i], types_[i], schema_->field(i)->type()));
  }
  return arrow::RecordBatch::Make(schema_, static_cast<int64_t>(batch.size), std::move(arrays));
}

}  // namespace bowstring
