// Writing one value as a placeholder of printf or format asks.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"
#include "vector/vector.h"

namespace bowstring {

// The members have the meanings that they have in Python's and fmt's format specifications.
struct FormatSpec {
  std::string_view fill = " ";
  // One of <, >, ^ and =. Without one, numbers go to the right and text to the left.
  char align = 0;
  char sign = '-';
  bool is_alternate = false;
  bool pads_with_zeros = false;
  // Between groups of three digits.
  std::string_view separator;
  size_t width = 0;
  std::optional<size_t> precision;
  char type = 0;

  // These two are printf's. There an integer's precision is its least number of digits, and x, o, b
  // and u write it in two's complement.
  bool is_printf = false;
  // How many of an integer's bits count, or 0 for all.
  int bits = 0;
};

// The type that a value is cast to before it is formatted.
LogicalType FormattedAs(const LogicalType& type);

// A value that is not NULL, of a type that FormattedAs gives.
struct FormatArgument {
  const Vector& vector;
  size_t row;
  const LogicalType& type;

  // Nothing if it is neither an integer nor a boolean.
  std::optional<Int128> AsInteger() const;
};

// Fails if the spec's type does not suit the value's.
Status AppendFormatted(const FormatArgument& value, const FormatSpec& spec, std::string* out);

}  // namespace bowstring
