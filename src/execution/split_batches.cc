#include "execution/split_batches.h"

#include "runtime/cancellation.h"
#include "vector/take.h"

namespace bowstring {
namespace {

bool HasVariableBytes(const Vector& vector) {
  return vector.type() == PhysicalType::kString || !vector.children().empty();
}

// The bytes of the strings and list elements in some slots of a vector.
size_t VariableBytes(const Vector& vector, size_t begin, size_t end) {
  size_t bytes = 0;
  if (vector.type() == PhysicalType::kString && vector.is_flat()) {
    for (const StringRef& text : std::span(vector.values<StringRef>() + begin, end - begin))
      bytes += text.size();
    return bytes;
  }
  if (!HasVariableBytes(vector)) return 0;
  for (size_t row = begin; row < end; ++row) {
    if (vector.IsNull(row)) continue;
    if (vector.type() == PhysicalType::kString) {
      bytes += vector.At<StringRef>(row).size();
    } else if (vector.type() == PhysicalType::kList) {
      const ListRef list = vector.At<ListRef>(row);
      const Vector& elements = vector.children()[0];
      bytes += (list.size * std::max<size_t>(WidthOf(elements.type()), 1)) +
               VariableBytes(elements, list.offset, list.offset + list.size);
    } else {
      for (const Vector& field : vector.children())
        bytes += VariableBytes(field, vector.SlotOf(row), vector.SlotOf(row) + 1);
    }
  }
  return bytes;
}

size_t SampledBytes(const Batch& batch) {
  // Odd, so as not to keep step with the data.
  const size_t stride = (batch.size / 16) | 1;
  size_t bytes = 0;
  for (const Vector& column : batch.columns) {
    if (!HasVariableBytes(column)) continue;
    for (size_t row = 0; row < batch.size; row += stride)
      bytes += stride * VariableBytes(column, row, row + 1);
  }
  return bytes;
}

}  // namespace

BatchConsumer Slicing(BatchConsumer next, size_t most_rows) {
  return [next = std::move(next), most_rows](Batch batch) -> Result<SinkResult> {
    if (batch.size > 0 && batch.size <= most_rows) return next(std::move(batch));
    for (size_t at = 0; at < batch.size; at += most_rows) {
      CheckCancelled();
      RETURN_IF_FINISHED(next(Slice(batch, at, std::min(most_rows, batch.size - at))));
    }
    return SinkResult::kNeedsMore;
  };
}

Result<SinkResult> EmitSplit(const Batch& batch, size_t most_bytes, const BatchConsumer& emit) {
  const auto bytes_of = [&](size_t begin, size_t end) {
    size_t bytes = 0;
    for (const Vector& column : batch.columns) bytes += VariableBytes(column, begin, end);
    return bytes;
  };
  // A few rows at a time, as even measuring a batch of long lists takes long.
  constexpr size_t kRowsAtOnce = 64;
  size_t begin = 0, end = 0, bytes = 0;
  for (size_t step = kRowsAtOnce; end < batch.size;) {
    const size_t next = std::min(batch.size, end + step);
    const size_t more = bytes_of(end, next);
    if (bytes + more <= most_bytes || (step == 1 && end == begin)) {
      bytes += more;
      end = next;
    } else if (step > 1) {
      step = 1;
    } else {
      RETURN_IF_FINISHED(emit(Slice(batch, begin, end - begin)));
      CheckCancelled();
      begin = end;
      bytes = 0;
    }
  }
  return emit(begin == 0 ? batch : Slice(batch, begin, end - begin));
}

BatchConsumer SplittingLarge(BatchConsumer next, size_t most_bytes) {
  return [next = std::move(next), most_bytes](Batch batch) {
    if (batch.size == 1 || SampledBytes(batch) <= most_bytes) return next(std::move(batch));
    return EmitSplit(batch, most_bytes, next);
  };
}

}  // namespace bowstring
