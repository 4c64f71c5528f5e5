#include "vector/from_arrow.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/binary_view_util.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/float16.h>
#include <arrow/util/ree_util.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "runtime/wide_loops.h"
#include "types/enum.h"
#include "types/wide_numbers.h"
#include "vector/row_list.h"
#include "vector/string_heap.h"
#include "vector/take.h"

namespace bowstring {

// The rows of an array that are wanted.
struct ArrowReader::Window {
  const LogicalType& type;
  std::shared_ptr<arrow::ArrayData> array;
  size_t offset;
  size_t size;
  std::optional<Selection> rows;

  size_t count() const { return rows ? rows->size() : size; }

  template <typename T>
  const T* Values(int buffer) const {
    return array->GetValues<T>(buffer) + offset;
  }

  // Calls visit(position in the result, row counted from `offset`).
  template <typename Visit>
  void ForEach(Visit visit) const {
    if (rows) {
      const Selection selection = *rows;
      for (size_t i = 0; i < selection.size(); ++i) visit(i, size_t{selection[i]});
    } else {
      for (size_t i = 0, end = size; i < end; ++i) visit(i, i);
    }
  }

  // The same, where `address` tells what a row will load. A table is seldom in the cache, and the
  // processor cannot foresee scattered rows.
  template <typename Visit, typename Address>
  void ForEach(Visit visit, Address address) const {
    constexpr size_t kPrefetchDistance = 96;
    if (!rows) return ForEach(visit);
    const Selection selection = *rows;
    const size_t ahead = std::min(kPrefetchDistance, selection.size());
    for (size_t i = 0; i < ahead; ++i) __builtin_prefetch(address(selection[i]));
    size_t i = 0;
    for (; i + ahead < selection.size(); ++i) {
      __builtin_prefetch(address(selection[i + ahead]));
      visit(i, size_t{selection[i]});
    }
    for (; i < selection.size(); ++i) visit(i, size_t{selection[i]});
  }
};

namespace {

using arrow::Type;
using Window = ArrowReader::Window;

template <typename T, typename Read, typename... Address>
Vector Convert(const Window& window, Read read, Address... address) {
  Vector vector = Vector::Uninitialized(window.type.physical(), window.count());
  T* __restrict out = vector.mutable_values<T>();
  window.ForEach([out, read](size_t i, size_t row) { out[i] = read(row); }, address...);
  return vector;
}

template <typename From, typename To, typename Function>
Vector ConvertValues(const Window& window, Function convert) {
  const From* values = window.Values<From>(1);
  return Convert<To>(
      window, [=](size_t row) { return convert(values[row]); },
      [=](size_t row) { return values + row; });
}

// A byte for each wanted bit.
Buffer ExpandBits(const Window& window, int buffer) {
  const uint8_t* bits = window.array->buffers[buffer]->data();
  const size_t first = window.array->offset + window.offset;
  Buffer bytes = Buffer::Allocate(window.count());
  auto* out = bytes.as<uint8_t>();
  if (window.rows || first % 8 != 0) {
    window.ForEach(
        [&](size_t i, size_t row) { out[i] = arrow::bit_util::GetBit(bits, first + row); });
    return bytes;
  }
  for (size_t i = 0; i < window.size; i += 8) {
    const uint64_t spread = (bits[(first + i) / 8] * 0x0101010101010101ULL) & 0x8040201008040201;
    const uint64_t ones = ((spread + 0x7f7f7f7f7f7f7f7f) >> 7) & 0x0101010101010101;
    std::memcpy(out + i, &ones, sizeof(ones));
  }
  return bytes;
}

using StringBytes [[gnu::vector_size(sizeof(StringRef))]] = uint8_t;

// For each size of an inline string, the bytes of its StringRef that hold the size or the text.
constexpr auto kInlineMasks = [] {
  std::array<std::array<uint8_t, sizeof(StringRef)>, StringRef::kInlineSize + 1> masks{};
  for (size_t size = 0; size < masks.size(); ++size) {
    masks[size][0] = size;
    std::fill_n(masks[size].begin() + 4, size, 0xFF);
  }
  return masks;
}();

// Reads a whole StringRef's worth of bytes, however short the string is.
StringRef InlineFromPadded(const char* data, size_t size) {
  StringBytes text;
  std::memcpy(&text, data, sizeof(text));
  text = __builtin_shufflevector(text, ~StringBytes{}, 16, 16, 16, 16, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9,
                                 10, 11);
  return std::bit_cast<StringRef>(text & std::bit_cast<StringBytes>(kInlineMasks[size]));
}

// Looking is worth while only if many of the rows are wanted.
template <typename Offset>
bool AreAllInline(const Window& window, const Offset* offsets) {
  if (8 * window.count() < window.size ||
      std::cmp_greater(offsets[window.size] - offsets[0], StringRef::kInlineSize * window.size))
    return false;
  return RunWide([offsets, size = window.size] {
    std::make_unsigned_t<Offset> longest = 0;
    for (size_t row = 0; row < size; ++row)
      longest = std::max<decltype(longest)>(longest, offsets[row + 1] - offsets[row]);
    return longest <= StringRef::kInlineSize;
  });
}

template <typename Offset>
Vector ReadStrings(const Window& window) {
  const Offset* offsets = window.Values<Offset>(1);
  const auto& data = window.array->buffers[2];
  const char* bytes = data ? data->data_as<char>() : nullptr;
  if (sizeof(Offset) > 4 && offsets[window.size] - offsets[0] > INT32_MAX) {
    window.ForEach([&](size_t, size_t row) {
      if (offsets[row + 1] - offsets[row] <= INT32_MAX) return;
      throw std::length_error("a string is longer than 2 GiB");
    });
  }
  // Only the array's last few strings have too little after them to be read without branches.
  const int64_t last_padded = (data ? data->size() : 0) - int64_t{sizeof(StringRef)};
  const auto convert = [&](auto from_padded) {
    return Convert<StringRef>(
        window,
        [=](size_t row) {
          const size_t size = offsets[row + 1] - offsets[row];
          if (offsets[row] > last_padded) [[unlikely]]
            return StringRef(bytes + offsets[row], size);
          return from_padded(bytes + offsets[row], size);
        },
        [=](size_t row) { return bytes + offsets[row]; });
  };
  if (AreAllInline(window, offsets))
    return convert([](const char* text, size_t size) { return InlineFromPadded(text, size); });
  return convert([](const char* text, size_t size) { return StringRef::FromPadded(text, size); });
}

Vector ReadStringViews(const Window& window) {
  const auto* views = window.Values<arrow::BinaryViewType::c_type>(1);
  const arrow::ArrayData& array = *window.array;
  return Convert<StringRef>(window, [&](size_t row) {
    if (array.IsNull(static_cast<int64_t>(window.offset + row))) return StringRef();
    return StringRef(arrow::util::FromBinaryView(views[row], array.buffers.data() + 2));
  });
}

// Takes the low bytes of wide decimals, which hold all digits of those that we compute on.
template <typename To>
Vector ReadDecimals(const Window& window) {
  const size_t width = window.array->type->byte_width();
  if (width == 4) return ConvertValues<int32_t, To>(window, [](int32_t value) { return value; });
  const uint8_t* bytes =
      window.array->buffers[1]->data() + ((window.array->offset + window.offset) * width);
  const auto address = [=](size_t row) { return bytes + (row * width); };
  const auto read = [=](size_t row) {
    To value;
    std::memcpy(&value, address(row), sizeof(To));
    return value;
  };
  return Convert<To>(window, read, address);
}

// Fails if `fits` is false for a row that is not NULL. The slot of a NULL may hold anything.
template <typename Fits>
Status CheckRange(const Window& window, Fits fits) {
  bool all_fit = true;
  window.ForEach([&](size_t, size_t row) {
    all_fit &= fits(row) || window.array->IsNull(static_cast<int64_t>(window.offset + row));
  });
  if (all_fit) return Status::OK();
  return Error(ErrorCode::kOutOfRange, "a value of Arrow's ", window.array->type->ToString(),
               " is out of range for ", window.type.name())
      .ToStatus();
}

const uint8_t* FixedBytesAt(const Window& window, size_t row) {
  const size_t width = window.array->type->byte_width();
  return window.array->buffers[1]->data() + ((window.array->offset + window.offset + row) * width);
}

Result<Vector> ReadDecimal256(const Window& window) {
  const auto digits = [&](size_t row) { return Int256(FixedBytesAt(window, row)); };
  if (window.type.id() == TypeId::kHugeInt) {
    RETURN_IF_ERROR(
        CheckRange(window, [&](size_t row) { return IfFitsInt128(digits(row)).has_value(); }));
    return ReadDecimals<Int128>(window);
  }
  StringHeap heap;
  Vector vector = Convert<StringRef>(window, [&](size_t row) {
    const WideBytes bytes = ToWideBytes(digits(row));
    return heap.Add(std::string_view(bytes.data(), bytes.size()));
  });
  vector.KeepAlive(heap.owner());
  return vector;
}

// Parquet's INTERVAL: months, days and milliseconds, each unsigned.
Result<Vector> ReadParquetIntervals(const Window& window) {
  const auto parts = [&](size_t row) {
    std::array<uint32_t, 3> words{};
    std::memcpy(words.data(), FixedBytesAt(window, row), sizeof(words));
    return words;
  };
  RETURN_IF_ERROR(CheckRange(
      window, [&](size_t row) { return std::max(parts(row)[0], parts(row)[1]) <= INT32_MAX; }));
  return Convert<Interval>(window, [&](size_t row) {
    const auto [months, days, millis] = parts(row);
    return Interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                    millis * int64_t{1'000'000}};
  });
}

Vector ReadInPlace(const Window& window) {
  const PhysicalType type = window.type.physical();
  if (window.rows) {
    return VisitWidth(WidthOf(type),
                      [&]<typename T>() { return ConvertValues<T, T>(window, std::identity()); });
  }
  const uint8_t* values =
      window.array->buffers[1]->data() + ((window.array->offset + window.offset) * WidthOf(type));
  return Vector::Wrap(type, window.size, values, window.array);
}

// Batches that come one by one, or from a file, each have a copy of their dictionary.
bool HaveSameBytes(const arrow::ArrayData& a, const arrow::ArrayData& b) {
  const auto is_same = [](const auto& x, const auto& y) { return x && y ? x->Equals(*y) : x == y; };
  return a.type->Equals(*b.type) && a.length == b.length && a.offset == b.offset &&
         a.child_data.empty() && a.dictionary == nullptr &&
         std::ranges::equal(a.buffers, b.buffers, is_same);
}

template <typename Offset>
Vector ReadListRefs(const Window& window, bool is_view) {
  const Offset* offsets = window.Values<Offset>(1);
  const Offset* sizes = is_view ? window.Values<Offset>(2) : nullptr;
  return Convert<ListRef>(window, [=](size_t row) {
    const Offset size = is_view ? sizes[row] : offsets[row + 1] - offsets[row];
    return ListRef{static_cast<uint32_t>(offsets[row]), static_cast<uint32_t>(size)};
  });
}

// Where each list's elements are in the array's child. A NULL may hide some that are anything.
Vector ReadListRefs(const Window& window) {
  const Type::type id = window.array->type->id();
  if (id == Type::LARGE_LIST || id == Type::LARGE_LIST_VIEW)
    return ReadListRefs<int64_t>(window, id == Type::LARGE_LIST_VIEW);
  if (id != Type::FIXED_SIZE_LIST) return ReadListRefs<int32_t>(window, id == Type::LIST_VIEW);
  const uint32_t size =
      static_cast<const arrow::FixedSizeListType&>(*window.array->type).list_size();
  const size_t first = window.array->offset + window.offset;
  return Convert<ListRef>(window, [=](size_t row) {
    return ListRef{static_cast<uint32_t>((first + row) * size), size};
  });
}

}  // namespace

Result<Vector> ArrowReader::Read(const std::shared_ptr<arrow::ArrayData>& array, size_t offset,
                                 size_t size, std::optional<Selection> rows) {
  if (!is_type_given_ && array->type != arrow_type_) {
    type_ = LogicalType::Of(array->type);
    arrow_type_ = array->type;
  }
  return Read({type_, array, offset, size, rows});
}

Result<Vector> ArrowReader::Read(const Window& window) {
  const arrow::ArrayData& array = *window.array;
  const Type::type id = array.type->id();
  if (window.count() == 0 || id == Type::NA) {
    return Flatten(Vector::Nulls(window.type, window.count()));
  }
  if (id == Type::DICTIONARY) return ReadDictionary(window);
  if (id == Type::EXTENSION) {
    const auto storage = static_cast<const arrow::ExtensionType&>(*array.type).storage_type();
    Window stored = window;
    stored.array = array.Copy();
    stored.array->type = storage;
    return Read(stored);
  }
  if (id == Type::RUN_END_ENCODED) {
    const arrow::ArraySpan runs(array);
    std::vector<RowIndex> slots(window.count());
    window.ForEach([&](size_t i, size_t row) {
      slots[i] = arrow::ree_util::FindPhysicalIndex(runs, window.offset + row, array.offset);
    });
    const auto& values = array.child_data[1];
    return Read({window.type, values, 0, static_cast<size_t>(values->length), slots});
  }
  if (window.type.id() == TypeId::kEnum) return ReadLabels(window);
  ASSIGN_OR_RETURN(Vector vector, ReadValues(window));
  if (vector.type() == PhysicalType::kString || vector.type() == PhysicalType::kOpaque) {
    vector.KeepAlive(window.array);
  }
  if (array.MayHaveNulls()) vector.SetValidity(ExpandBits(window, 0));
  return vector;
}

Result<Vector> ArrowReader::ReadValues(const Window& window) {
  const arrow::ArrayData& array = *window.array;
  const PhysicalType physical = window.type.physical();
  if (physical == PhysicalType::kStruct) return ReadStruct(window);
  if (physical == PhysicalType::kList) return ReadList(window);
  if (physical == PhysicalType::kOpaque) {
    Vector refs = Convert<OpaqueRef>(window, [&](size_t row) {
      return OpaqueRef{&array, static_cast<int64_t>(window.offset + row)};
    });
    // A union keeps its NULLs in its children.
    if (arrow::is_union(array.type->id())) {
      window.ForEach([&](size_t i, size_t row) {
        if (array.IsNull(static_cast<int64_t>(window.offset + row))) refs.SetNull(i);
      });
    }
    return refs;
  }
  switch (array.type->id()) {
    case Type::BOOL: {
      const Buffer bytes = ExpandBits(window, 1);
      return Vector::Wrap(physical, window.count(), bytes.as<void>(), bytes.owner());
    }
    case Type::STRING:
    case Type::BINARY:
      return ReadStrings<int32_t>(window);
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
      return ReadStrings<int64_t>(window);
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW:
      return ReadStringViews(window);
    case Type::FIXED_SIZE_BINARY: {
      if (physical == PhysicalType::kInterval) return ReadParquetIntervals(window);
      const size_t width = array.type->byte_width();
      const char* bytes = array.GetValues<char>(1, (array.offset + window.offset) * width);
      return Convert<StringRef>(
          window, [=](size_t row) { return StringRef(bytes + (row * width), width); });
    }
    case Type::DECIMAL32:
    case Type::DECIMAL64:
    case Type::DECIMAL128:
    case Type::DECIMAL256:
      if (!IsDecimal(window.type)) return ReadDecimal256(window);
      return physical == PhysicalType::kInt64 ? ReadDecimals<int64_t>(window)
                                              : ReadDecimals<Int128>(window);
    case Type::HALF_FLOAT:
      return ConvertValues<uint16_t, float>(
          window, [](uint16_t bits) { return arrow::util::Float16::FromBits(bits).ToFloat(); });
    case Type::DATE64:
      RETURN_IF_ERROR(CheckRange(window, [millis = window.Values<int64_t>(1)](size_t row) {
        return std::abs(millis[row] / 86'400'000) < INT32_MAX;
      }));
      return ConvertValues<int64_t, int32_t>(window, [](int64_t millis) {
        return (millis / 86'400'000) - (millis % 86'400'000 < 0 ? 1 : 0);
      });
    case Type::TIME32: {
      const int64_t factor =
          static_cast<const arrow::TimeType&>(*array.type).unit() == TimeUnit::SECOND ? 1'000'000
                                                                                      : 1000;
      return ConvertValues<int32_t, int64_t>(window, [=](int32_t ticks) { return ticks * factor; });
    }
    case Type::INTERVAL_MONTHS:
      return ConvertValues<int32_t, Interval>(window,
                                              [](int32_t months) { return Interval{months}; });
    case Type::INTERVAL_DAY_TIME:
      return ConvertValues<arrow::DayTimeIntervalType::DayMilliseconds, Interval>(
          window, [](auto v) { return Interval{0, v.days, v.milliseconds * int64_t{1'000'000}}; });
    default:
      return ReadInPlace(window);
  }
}

Result<Vector> ArrowReader::ReadDictionary(const Window& window) {
  const auto& type = static_cast<const arrow::DictionaryType&>(*window.array->type);
  if (dictionary_ != window.array->dictionary) {
    const auto& dictionary = window.array->dictionary;
    if (dictionary_ == nullptr || !HaveSameBytes(*dictionary_, *dictionary)) {
      ASSIGN_OR_RETURN(const Vector entries,
                       ArrowReader(window.type).Read(dictionary, 0, dictionary->length));
      entries_ = Concatenate(std::array{entries, Vector::Nulls(window.type, 1)});
    }
    dictionary_ = dictionary;
  }
  const LogicalType code_type = LogicalType::Of(type.index_type());
  const Window codes{code_type, window.array->Copy(), window.offset, window.size, window.rows};
  codes.array->type = type.index_type();
  codes.array->dictionary = nullptr;
  ASSIGN_OR_RETURN(const Vector indices, Read(codes));

  const Buffer slots = Buffer::Of<RowIndex>(indices.size());
  const size_t null_slot = entries_.size() - 1;
  bool in_range = true;
  VisitIntegerType(indices.type(), [&]<typename T>() {
    const T* values = indices.values<T>();
    if (indices.validity() == nullptr) {
      const auto [least, largest] =
          RunWide([values, size = indices.size(), out = slots.as<RowIndex>()] {
            T low = 0, high = 0;
            for (size_t i = 0; i < size; ++i) {
              const T index = values[i];
              low = std::min(low, index);
              high = std::max(high, index);
              out[i] = index;
            }
            return std::pair(low, high);
          });
      in_range = least == 0 && static_cast<size_t>(largest) < null_slot;
      return;
    }
    for (size_t i = 0; i < indices.size(); ++i) {
      const bool is_null = indices.IsNull(i);
      in_range &= is_null || static_cast<size_t>(values[i]) < null_slot;
      slots.as<RowIndex>()[i] = is_null ? null_slot : values[i];
    }
  });
  if (!in_range) {
    return Error(ErrorCode::kInvalidArgument, "an Arrow dictionary index is out of range")
        .ToStatus();
  }
  // Kernels are quicker on a vector that cannot be NULL.
  Vector entries = entries_;
  if (indices.validity() == nullptr && !dictionary_->MayHaveLogicalNulls() &&
      dictionary_->type->id() != Type::NA && IsScalar(entries.type())) {
    entries = entries.Slice(0, null_slot);
    entries.SetValidity(nullptr, nullptr);
  }
  return Vector::Dictionary(std::move(entries), indices.size(), slots.as<RowIndex>(),
                            slots.owner());
}

Result<Vector> ArrowReader::ReadLabels(const Window& window) {
  const LogicalType text = LogicalType::Varchar();
  ASSIGN_OR_RETURN(const Vector labels,
                   Read({text, window.array, window.offset, window.size, window.rows}));
  Vector positions = Vector::Allocate(window.type.physical(), labels.size());
  positions.AddNullsOf(labels);
  for (size_t row = 0; row < labels.size(); ++row) {
    if (labels.IsNull(row)) continue;
    const std::string_view label = labels.At<StringRef>(row).view();
    // A dictionary mostly has the labels in their order.
    const EnumLabels& all = window.type.labels();
    const std::optional<uint32_t> position = row < all.size() && all.label(row) == label
                                                 ? std::optional<uint32_t>(row)
                                                 : all.Find(label);
    if (!position) {
      return Error(ErrorCode::kInvalidCast, "an ordered dictionary has gained the label ",
                   QuoteString(label))
          .Detail("its first batch, or its field's metadata, made it an ENUM without that label")
          .Hint("give every batch the same dictionary, or decode the column to plain strings")
          .ToStatus();
    }
    positions.mutable_values<uint32_t>()[row] = *position;
  }
  return positions;
}

Result<Vector> ArrowReader::ReadStruct(const Window& window) {
  const auto& children = window.array->child_data;
  children_.resize(children.size());
  std::vector<Vector> fields(children.size());
  for (size_t i = 0; i < children.size(); ++i) {
    const size_t offset = window.array->offset + window.offset;
    ASSIGN_OR_RETURN(fields[i], children_[i].Read({window.type.fields()[i].type, children[i],
                                                   offset, window.size, window.rows}));
  }
  return Vector::Struct(std::move(fields), window.count());
}

Result<Vector> ArrowReader::ReadList(const Window& window) {
  const auto& child = window.array->child_data[0];
  Vector refs = ReadListRefs(window);
  const std::span lists(refs.mutable_values<ListRef>(), refs.size());
  if (window.array->MayHaveNulls()) {
    const Buffer valid = ExpandBits(window, 0);
    for (size_t i = 0; i < lists.size(); ++i) lists[i].size *= valid.as<uint8_t>()[i];
  }
  const auto filled = std::ranges::find_if(lists, [](ListRef list) { return list.size > 0; });
  const size_t first = filled != lists.end() ? filled->offset : 0;
  size_t total = 0;
  bool is_one_range = true;
  for (const ListRef list : lists) {
    is_one_range &= (list.size == 0) | (list.offset == first + total);
    total += list.size;
  }
  if (child->length >= kNoRow || total >= kNoRow)
    throw std::length_error("a list array has over 4 billion elements");

  Window wanted{window.type.element(), child, first, total};
  RowList used;
  if (!is_one_range) {
    for (const ListRef list : lists) used.AppendRange(list);
    wanted.offset = 0;
    wanted.size = child->length;
    wanted.rows = used;
  }
  for (uint32_t next = 0; ListRef& list : lists)
    list.offset = std::exchange(next, next + list.size);
  children_.resize(1);
  ASSIGN_OR_RETURN(const Vector elements, children_[0].Read(wanted));
  return Vector::List(std::move(refs), Flatten(elements));
}

std::vector<ArrowReader> ReadersOf(const arrow::Schema& schema, std::span<const int> columns) {
  return Map(columns, [&](int i) { return ArrowReader(LogicalType::Of(schema.field(i)->type())); });
}

Result<Value> ValueFromArrow(const arrow::Scalar& scalar) {
  ASSIGN_OR_RETURN(const auto array, arrow::MakeArrayFromScalar(scalar, 1));
  ASSIGN_OR_RETURN(const Vector vector, ArrowReader().Read(array->data(), 0, 1));
  return Value::FromRow(LogicalType::Of(scalar.type), vector, 0);
}

}  // namespace bowstring
