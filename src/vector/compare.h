// Comparing values of one type. Inside lists and structs NULL equals NULL and sorts last.
#pragma once

#include <cstdint>

#include "vector/vector.h"

namespace bowstring {

enum class CompareOp : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kDistinct,     // IS DISTINCT FROM
  kNotDistinct,  // IS NOT DISTINCT FROM
};

struct SortOrder {
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortOrder&) const = default;
};

// `a op b` is `b Mirrored(op) a`.
CompareOp Mirrored(CompareOp op);
// `NOT (a op b)` is `a Negated(op) b`.
CompareOp Negated(CompareOp op);
// As SQL spells it.
const char* OperatorText(CompareOp op);

// A boolean for each row, in three-valued logic.
Vector Compare(CompareOp op, const Vector& left, const Vector& right);

// Negative, zero or positive, with NULL last. One pair at a time, so not for hot paths.
int CompareRows(const Vector& left, size_t left_row, const Vector& right, size_t right_row);

// For hash tables: clears matches[i] unless left[left_rows[i]] equals right[right_rows[i]].
// NULL equals NULL here. Both selections have the same size.
void MatchRows(const Vector& left, Selection left_rows, const Vector& right, Selection right_rows,
               uint8_t* matches);

}  // namespace bowstring
