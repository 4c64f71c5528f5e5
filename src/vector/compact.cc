#include "vector/compact.h"

#include <arrow/array/data.h>
#include <arrow/util/byte_size.h>

#include "common/collections.h"
#include "vector/take.h"

namespace bowstring {
namespace {

size_t LongStringBytes(const Vector& flat) {
  size_t bytes = 0;
  for (const StringRef& text : std::span(flat.values<StringRef>(), flat.size()))
    bytes += text.is_inline() ? 0 : text.size();
  return bytes;
}

Vector CompactStrings(const Vector& flat) {
  const size_t total = LongStringBytes(flat);
  const Buffer bytes = total > 0 ? Buffer::Allocate(total) : Buffer();
  Vector strings = Vector::Wrap(flat.type(), flat.size(), flat.raw_values(), flat.values_owner());
  if (total > 0) {
    strings = Vector::Uninitialized(flat.type(), flat.size());
    StringRef* copy = strings.mutable_values<StringRef>();
    char* next = bytes.as<char>();
    for (const StringRef& text : std::span(flat.values<StringRef>(), flat.size())) {
      if (text.is_inline()) {
        *copy++ = text;
        continue;
      }
      std::memcpy(next, text.data(), text.size());
      *copy++ = StringRef(std::exchange(next, next + text.size()), text.size());
    }
    strings.KeepAlive(bytes.owner());
  }
  strings.AddNullsOf(flat);
  return strings;
}

// By the average row of the array that the first value is in.
size_t OpaqueBytes(const Vector& flat) {
  for (size_t row = 0; row < flat.size(); ++row) {
    if (flat.IsNull(row)) continue;
    const arrow::ArrayData& array = *flat.At<OpaqueRef>(row).array;
    return flat.size() * (arrow::util::TotalBufferSize(array) / array.length);
  }
  return 0;
}

}  // namespace

Vector WithoutUnusedElements(const Vector& flat) {
  if (flat.type() != PhysicalType::kList) return flat;
  return Concatenate(std::array{flat, flat.Slice(0, 0)});
}

Vector Compact(const Vector& vector) {
  // A small dictionary stays the very same, so that work on its entries can still be shared.
  const bool is_nested = !vector.children().empty();
  if (!vector.is_flat() && vector.slot_count() < vector.size())
    return is_nested ? vector.WithSlots(Compact(vector.slots())) : vector;
  Vector flat = WithoutUnusedElements(Flatten(vector));
  if (flat.type() == PhysicalType::kString) return CompactStrings(flat);
  if (flat.type() == PhysicalType::kList) return Vector::List(flat, Compact(flat.children()[0]));
  if (!is_nested) return flat;
  Vector structs = Vector::Struct(
      Map(flat.children(), [](const Vector& field) { return Compact(field); }), flat.size());
  structs.AddNullsOf(flat);
  return structs;
}

Batch Compact(const Batch& batch) {
  return {Map(batch.columns, [](const Vector& column) { return Compact(column); }), batch.size};
}

size_t EstimateBytes(const Vector& vector) {
  const size_t width = WidthOf(vector.type()) + (vector.validity() != nullptr ? 1 : 0);
  size_t bytes = kBytesPerVector + (vector.size() * width);
  if (vector.type() == PhysicalType::kString) bytes += LongStringBytes(vector.slots());
  if (vector.type() == PhysicalType::kOpaque) bytes += OpaqueBytes(vector.slots());
  // Making nested values flat repeats their children.
  const size_t repeats =
      std::max<size_t>(vector.size() / std::max<size_t>(vector.slot_count(), 1), 1);
  for (const Vector& child : vector.children())
    bytes += kBytesPerVector + (repeats * (EstimateBytes(child) - kBytesPerVector));
  return bytes;
}

size_t EstimateBytes(const Batch& batch) {
  size_t bytes = sizeof(Batch);
  for (const Vector& column : batch.columns) bytes += EstimateBytes(column);
  return bytes;
}

}  // namespace bowstring
