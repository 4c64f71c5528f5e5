#include "vector/compare.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "runtime/steps.h"
#include "runtime/wide_loops.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using enum CompareOp;

// Writes test(a, b) != invert for each row. Each side is flat or constant.
template <typename T, typename Test>
void TestRows(const Vector& left, const Vector& right, bool invert, uint8_t* __restrict out,
              Test test) {
  const size_t size = left.size();
  const T* a = left.values<T>();
  const T* b = right.values<T>();
  if (right.is_constant()) {
    const T value = b[0];
    for (size_t i = 0; i < size; ++i) out[i] = test(a[i], value) != invert;
  } else if (left.is_constant()) {
    const T value = a[0];
    for (size_t i = 0; i < size; ++i) out[i] = test(value, b[i]) != invert;
  } else {
    const auto loop = [=] {
      for (size_t i = 0; i < size; ++i) out[i] = test(a[i], b[i]) != invert;
    };
    if constexpr (std::is_same_v<T, int32_t> || std::is_same_v<T, int64_t>) return RunWide(loop);
    loop();
  }
}

bool IsPlain(const Vector& elements) {
  return IsScalar(elements.type()) && elements.is_flat() && elements.validity() == nullptr;
}

// Tests for `<` if `ordering`, and else for `=`.
template <typename T>
void ComparePlainLists(const Vector& left, const Vector& right, bool ordering, bool invert,
                       uint8_t* __restrict out) {
  const T* a_values = left.children()[0].values<T>();
  const T* b_values = right.children()[0].values<T>();
  for (size_t row = 0; row < left.size(); ++row) {
    const ListRef a = left.At<ListRef>(row), b = right.At<ListRef>(row);
    const T* x = a_values + a.offset;
    const T* y = b_values + b.offset;
    const uint32_t common = std::min(a.size, b.size);
    uint32_t i = 0;
    while (i < common && SqlEqual(x[i], y[i])) ++i;
    const bool holds = i < common ? ordering && SqlLess(x[i], y[i])
                       : ordering ? a.size < b.size
                                  : a.size == b.size;
    out[row] = holds != invert;
  }
}

// Whatever is in the slots of NULLs is compared too.
void CompareSlots(CompareOp op, const Vector& left, const Vector& right, uint8_t* out) {
  if (op == kGreater || op == kLessEqual) {
    CompareSlots(Mirrored(op), right, left, out);
    return;
  }
  const bool ordering = op == kLess || op == kGreaterEqual;
  const bool invert = op == kGreaterEqual || op == kNotEqual || op == kDistinct;
  if (left.type() == PhysicalType::kList && IsPlain(left.children()[0]) &&
      IsPlain(right.children()[0])) {
    VisitScalarType(left.children()[0].type(), [&]<typename T>() {
      ComparePlainLists<T>(left, right, ordering, invert, out);
    });
    return;
  }
  if (!IsScalar(left.type())) {
    for (size_t row = 0; row < left.size(); ++row) {
      const int order = CompareRows(left, row, right, row);
      out[row] = (ordering ? order < 0 : order == 0) != invert;
    }
    return;
  }
  VisitScalarType(left.type(), [&]<typename T>() {
    if (ordering) {
      TestRows<T>(left, right, invert, out, [](const T& a, const T& b) { return SqlLess(a, b); });
    } else {
      TestRows<T>(left, right, invert, out, [](const T& a, const T& b) { return SqlEqual(a, b); });
    }
  });
}

// The slots of some rows. They may be in `buffer`.
Selection SlotsOfRows(const Vector& vector, Selection rows, SelectionBuffer* buffer) {
  if (vector.is_flat()) return rows;
  RowIndex* slots = buffer->Reserve(rows.size());
  const RowIndex* indices = vector.indices();
  for (size_t i = 0; i < rows.size(); ++i) slots[i] = indices != nullptr ? indices[rows[i]] : 0;
  return {slots, rows.size()};
}

// As `a == b`, without a call for strings of up to 32 bytes.
[[gnu::always_inline]] inline bool AreSameStrings(const StringRef& a, const StringRef& b) {
  if (a.is_inline()) return ((a.head() ^ b.head()) | (a.tail() ^ b.tail())) == 0;
  if (a.head() != b.head()) return false;
  const char* x = std::bit_cast<const char*>(a.tail());
  const char* y = std::bit_cast<const char*>(b.tail());
  const size_t size = a.size();
  const auto ends_match = [&](size_t bytes) {
    return std::memcmp(x, y, bytes) == 0 &&
           std::memcmp(x + size - bytes, y + size - bytes, bytes) == 0;
  };
  if (size <= 16) return ends_match(8);
  return size <= 32 ? ends_match(16) : std::memcmp(x, y, size) == 0;
}

// A hash table's keys are on the right, and those of a large one are far apart in memory.
void MatchStrings(const Vector& left, Selection x, const Vector& right, Selection y,
                  uint8_t* __restrict matches) {
  constexpr size_t kCachedStrings = 8192;
  constexpr size_t kAhead = 16;
  const auto* a = left.values<StringRef>();
  const auto* b = right.values<StringRef>();
  size_t i = 0;
  for (; right.slot_count() > kCachedStrings && i + (2 * kAhead) < x.size(); ++i) {
    __builtin_prefetch(b + y[i + (2 * kAhead)]);
    const StringRef& soon = b[y[i + kAhead]];
    __builtin_prefetch(soon.data());
    __builtin_prefetch(soon.data() + soon.size() - 1);
    matches[i] &= AreSameStrings(a[x[i]], b[y[i]]);
  }
  for (; i < x.size(); ++i) matches[i] &= AreSameStrings(a[x[i]], b[y[i]]);
}

template <typename T>
void MatchValues(const T* a, Selection x, const T* b, Selection y, uint8_t* __restrict matches) {
  constexpr size_t kAhead = 48;
  for (size_t i = 0; i < x.size(); ++i) {
    if (i + kAhead < x.size()) __builtin_prefetch(b + y[i + kAhead]);
    matches[i] &= SqlEqual(a[x[i]], b[y[i]]);
  }
}

// Pairs up the elements of the lists that are as long as each other, some lists at a time.
void MatchLists(const Vector& left, Selection x, const Vector& right, Selection y,
                uint8_t* matches) {
  constexpr size_t kPairsAtOnce = 16'384;
  const auto* a = left.values<ListRef>();
  const auto* b = right.values<ListRef>();
  SelectionBuffer left_buffer, right_buffer;
  for (size_t begin = 0, end = 0; begin < x.size(); begin = end) {
    size_t pairs = 0;
    for (; end < x.size() && pairs < kPairsAtOnce; ++end) {
      matches[end] &= a[x[end]].size == b[y[end]].size;
      pairs += matches[end] != 0 ? a[x[end]].size : 0;
    }
    CountStep(pairs);
    RowIndex* lefts = left_buffer.Reserve(pairs);
    RowIndex* rights = right_buffer.Reserve(pairs);
    for (size_t i = begin, at = 0; i < end; ++i) {
      const ListRef first = a[x[i]], second = b[y[i]];
      for (uint32_t k = 0; matches[i] != 0 && k < first.size; ++k, ++at) {
        lefts[at] = first.offset + k;
        rights[at] = second.offset + k;
      }
    }
    const Buffer buffer = Buffer::Filled(pairs, 1);
    auto* equal = buffer.as<uint8_t>();
    MatchRows(left.children()[0], {lefts, pairs}, right.children()[0], {rights, pairs}, equal);
    if (std::memchr(equal, 0, pairs) == nullptr) continue;
    for (size_t i = begin; i < end; ++i) {
      if (matches[i] == 0) continue;
      matches[i] = std::memchr(equal, 0, a[x[i]].size) == nullptr;
      equal += a[x[i]].size;
    }
  }
}

// Whatever is in the slots of NULLs is compared too.
void MatchSlots(const Vector& left, Selection x, const Vector& right, Selection y,
                uint8_t* __restrict matches) {
  if (left.type() == PhysicalType::kList) {
    MatchLists(left, x, right, y, matches);
  } else if (!IsScalar(left.type())) {
    for (size_t i = 0; i < left.children().size(); ++i)
      MatchRows(left.children()[i], x, right.children()[i], y, matches);
  } else {
    VisitScalarType(left.type(), [&]<typename T>() {
      if constexpr (std::is_same_v<T, StringRef>) {
        MatchStrings(left, x, right, y, matches);
      } else {
        MatchValues(left.values<T>(), x, right.values<T>(), y, matches);
      }
    });
  }
}

}  // namespace

CompareOp Mirrored(CompareOp op) {
  constexpr std::array kMirrored = {kEqual, kNotEqual,  kGreater,  kGreaterEqual,
                                    kLess,  kLessEqual, kDistinct, kNotDistinct};
  return kMirrored[static_cast<size_t>(op)];
}

CompareOp Negated(CompareOp op) {
  constexpr std::array kNegated = {kNotEqual,  kEqual, kGreaterEqual, kGreater,
                                   kLessEqual, kLess,  kNotDistinct,  kDistinct};
  return kNegated[static_cast<size_t>(op)];
}

const char* OperatorText(CompareOp op) {
  constexpr std::array kTexts = {
      "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"};
  return kTexts[static_cast<size_t>(op)];
}

Vector Compare(CompareOp op, const Vector& left, const Vector& right) {
  const size_t size = left.size();
  const Vector a = left.is_constant() && !right.is_constant() ? left : Flatten(left);
  const Vector b = right.is_constant() ? right : Flatten(right);
  Vector result = Vector::Uninitialized(PhysicalType::kBool, size);
  auto* out = result.mutable_values<uint8_t>();
  CompareSlots(op, a, b, out);
  if (op != kDistinct && op != kNotDistinct) {
    result.AddNullsOf(a);
    result.AddNullsOf(b);
  } else if (a.validity() != nullptr || b.validity() != nullptr) {
    for (size_t row = 0; row < size; ++row) {
      if (!a.IsNull(row) && !b.IsNull(row)) continue;
      out[row] = (a.IsNull(row) == b.IsNull(row)) == (op == kNotDistinct);
    }
  }
  return result;
}

int CompareRows(const Vector& left, size_t left_row, const Vector& right, size_t right_row) {
  if (left.IsNull(left_row) || right.IsNull(right_row)) {
    return static_cast<int>(left.IsNull(left_row)) - static_cast<int>(right.IsNull(right_row));
  }
  if (IsScalar(left.type())) {
    return VisitScalarType(left.type(), [&]<typename T>() {
      const T& a = left.At<T>(left_row);
      const T& b = right.At<T>(right_row);
      return SqlLess(a, b) ? -1 : static_cast<int>(!SqlEqual(a, b));
    });
  }
  if (left.type() == PhysicalType::kList) {
    const ListRef a = left.At<ListRef>(left_row);
    const ListRef b = right.At<ListRef>(right_row);
    for (uint32_t i = 0; i < std::min(a.size, b.size); ++i) {
      const int order =
          CompareRows(left.children()[0], a.offset + i, right.children()[0], b.offset + i);
      if (order != 0) return order;
    }
    return a.size < b.size ? -1 : static_cast<int>(a.size > b.size);
  }
  for (size_t i = 0; i < left.children().size(); ++i) {
    const int order = CompareRows(left.children()[i], left.SlotOf(left_row), right.children()[i],
                                  right.SlotOf(right_row));
    if (order != 0) return order;
  }
  return 0;
}

void MatchRows(const Vector& left, Selection left_rows, const Vector& right, Selection right_rows,
               uint8_t* __restrict matches) {
  const size_t count = left_rows.size();
  SelectionBuffer left_buffer, right_buffer;
  const Selection x = SlotsOfRows(left, left_rows, &left_buffer);
  const Selection y = SlotsOfRows(right, right_rows.first(count), &right_buffer);
  const uint8_t* a_valid = left.validity();
  const uint8_t* b_valid = right.validity();
  if (a_valid == nullptr && b_valid == nullptr) {
    MatchSlots(left, x, right, y, matches);
    return;
  }
  const Buffer buffer = Buffer::Copy(matches, count);
  auto* equal = buffer.as<uint8_t>();
  MatchSlots(left, x, right, y, equal);
  for (size_t i = 0; i < count; ++i) {
    const uint8_t has_a = a_valid != nullptr ? a_valid[x[i]] : 1;
    const uint8_t has_b = b_valid != nullptr ? b_valid[y[i]] : 1;
    matches[i] &= (has_a & has_b & equal[i]) | ((has_a | has_b) ^ 1);
  }
}

}  // namespace bowstring
