// fmt makes the digits. Signs, separators and padding are added here, because fmt groups digits
// only by a locale, pads by display width, and knows no decimals.
#include "functions/text/format_spec.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "functions/convert/format.h"
#include "functions/text/unicode.h"
#include "functions/text/utf8.h"
#include "functions/vectorize.h"
#include "types/numbers.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

constexpr size_t kDefaultPlaces = 6;
// fmt writes at most 767 digits of a double, of which 309 may be before the point.
constexpr size_t kMostPlaces = 400;

bool IsTypeAmong(const FormatSpec& spec, Text types) { return types.find(spec.type) != Text::npos; }

// The alignment '=' pads between the prefix and the body.
void AppendPadded(Text prefix, Text body, Text fill, char align, size_t width, std::string* out) {
  const size_t padding =
      width == 0 ? 0 : width - std::min<size_t>(width, prefix.size() + CharacterCount(body));
  CheckGrowth(*out, prefix.size() + body.size() + (padding * fill.size()));
  CountStep(body.size() + padding);
  const auto pad = [&](size_t count) {
    while (count-- > 0) *out += fill;
  };
  size_t before = align == '^' ? padding / 2 : 0;
  if (align == '>') before = padding;
  pad(before);
  *out += prefix;
  if (align == '=') pad(before = padding);
  *out += body;
  pad(padding - before);
}

void AppendString(Text text, const FormatSpec& spec, std::string* out) {
  if (spec.precision) text = text.substr(0, PrefixSize(text, *spec.precision));
  AppendPadded("", text, spec.fill, spec.align != 0 ? spec.align : '<', spec.width, out);
}

// Where a dot separates the thousands, a comma is the decimal point.
std::string WithSeparators(Text number, Text separator) {
  const size_t whole = std::min(number.find_first_not_of("0123456789"), number.size());
  std::string grouped;
  for (size_t i = 0; i < number.size(); ++i) {
    if (i > 0 && i < whole && (whole - i) % 3 == 0) grouped += separator;
    grouped += number[i] == '.' && separator == "." ? ',' : number[i];
  }
  return grouped;
}

void AppendNumber(bool is_negative, Text base_prefix, std::string digits, const FormatSpec& spec,
                  std::string* out) {
  std::string prefix(is_negative || spec.sign != '-' ? 1 : 0, is_negative ? '-' : spec.sign);
  prefix += base_prefix;
  if (!spec.separator.empty()) digits = WithSeparators(digits, spec.separator);
  if (spec.pads_with_zeros) return AppendPadded(prefix, digits, "0", '=', spec.width, out);
  AppendPadded(prefix, digits, spec.fill, spec.align != 0 ? spec.align : '>', spec.width, out);
}

void AppendInteger(Int128 value, int own_bits, const FormatSpec& spec, std::string* out) {
  const int unused_bits = 128 - (spec.bits != 0 ? spec.bits : own_bits);
  const UInt128 at_top = static_cast<UInt128>(value) << unused_bits;
  if (spec.bits != 0) value = static_cast<Int128>(at_top) >> unused_bits;
  const bool is_unsigned = spec.is_printf && IsTypeAmong(spec, "xXobBu");
  const UInt128 magnitude = is_unsigned ? at_top >> unused_bits : Magnitude(value);
  const std::array<char, 4> format = {'{', ':', IsTypeAmong(spec, "xXobB") ? spec.type : 'd', '}'};
  std::string digits = fmt::format(fmt::runtime(Text(format.data(), format.size())), magnitude);
  if (spec.precision > digits.size()) digits.insert(0, *spec.precision - digits.size(), '0');
  std::string prefix;
  if (spec.is_alternate && spec.type == 'o' && digits[0] != '0') prefix = "0";
  if (spec.is_alternate && IsTypeAmong(spec, "xXbB") && (magnitude != 0 || !spec.is_printf))
    prefix = {'0', spec.type};
  AppendNumber(value < 0 && !is_unsigned, prefix, std::move(digits), spec, out);
}

std::string FloatDigits(double magnitude, const FormatSpec& spec) {
  if (spec.type != 0) {
    std::string format = spec.is_alternate ? "{:#" : "{:";
    if (spec.precision) format.append(".").append(std::to_string(*spec.precision));
    format += {spec.type, '}'};
    return fmt::format(fmt::runtime(format), magnitude);
  }
  // Without a type, a precision counts significant digits, and a whole number ends in ".0".
  const size_t precision = spec.precision.value_or(0);
  std::string digits = precision == 0  ? fmt::format("{}", magnitude)
                       : magnitude < 1 ? fmt::format("{:.{}g}", magnitude, precision)
                                       : fmt::format("{:#.{}g}", magnitude, precision);
  if (digits.find_first_not_of("0123456789") == Text::npos) digits += '.';
  if (digits.ends_with('.')) digits += '0';
  return digits;
}

void AppendFloat(double value, FormatSpec spec, std::string* out) {
  spec.pads_with_zeros &= std::isfinite(value);
  const std::string digits = FloatDigits(std::abs(value), spec);
  const size_t prefix_size = Text(digits).substr(1).find_first_of("xX") == 0 ? 2 : 0;
  AppendNumber(std::signbit(value) && !std::isnan(value), Text(digits).substr(0, prefix_size),
               digits.substr(prefix_size), spec, out);
}

// Rounds half away from zero, as `round` does.
std::string WithPlaces(const Numeral& number, size_t places) {
  std::string digits(number.whole.size() + places, '0');
  int carry = number.Digit(digits.size()) >= 5 ? 1 : 0;
  for (size_t i = digits.size(); i-- > 0;) {
    const int digit = number.Digit(i) + carry;
    digits[i] = static_cast<char>('0' + (digit % 10));
    carry = digit / 10;
  }
  if (carry > 0) digits.insert(0, "1");
  if (places > 0) digits.insert(digits.size() - places, ".");
  return digits;
}

// `text` is that of an integer or a decimal. It goes by way of a double only to be written with an
// exponent, or where that loses no digit.
void AppendExact(Text text, const FormatSpec& spec, std::string* out) {
  constexpr size_t kExactInDouble = 15;
  const Numeral number = *ReadNumeral(text);
  const size_t own_places = number.fraction.find_last_not_of('0') + 1;
  std::string digits;
  if (IsTypeAmong(spec, "fF")) {
    digits = WithPlaces(number, spec.precision.value_or(kDefaultPlaces));
    if (spec.is_alternate && spec.precision == 0) digits += '.';
  } else if (spec.type == 0 && !spec.precision &&
             number.whole.size() + own_places > kExactInDouble) {
    digits = WithPlaces(number, number.fraction.empty() ? 0 : std::max<size_t>(own_places, 1));
  } else {
    return AppendFloat(*ParseDouble(text), spec, out);
  }
  AppendNumber(number.sign < 0, "", std::move(digits), spec, out);
}

std::string OwnText(const FormatArgument& value) {
  std::string text;
  AppendText(value.vector, value.row, value.type, TimeZone(), &text);
  return text;
}

Status Unsuited(const FormatArgument& value, const FormatSpec& spec) {
  return Error(ErrorCode::kInvalidArgument, "cannot format a value of type ", value.type.name(),
               " as '", spec.type, "'")
      .Detail("s takes any value; e, f, g and a take numbers; d, x, o, b and c take integers")
      .ToStatus();
}

Status AppendAsInteger(const FormatArgument& value, const FormatSpec& spec, std::string* out) {
  const std::optional<Int128> integer = value.AsInteger();
  if (spec.precision && !spec.is_printf)
    return Error(ErrorCode::kInvalidArgument, "an integer's format takes no precision").ToStatus();
  if (!spec.separator.empty() && IsTypeAmong(spec, "xXobB"))
    return Error(ErrorCode::kInvalidArgument, "only decimal digits take separators").ToStatus();
  if (integer && spec.type == 'c') {
    ASSIGN_OR_RETURN(const std::string character,
                     CharacterOf(std::clamp<Int128>(*integer, INT64_MIN, INT64_MAX)));
    AppendString(character, spec, out);
  } else if (integer) {
    AppendInteger(*integer, value.type.id() == TypeId::kHugeInt ? 128 : 64, spec, out);
  } else if (IsExactNumber(value.type) && value.type.scale() == 0 && IsTypeAmong(spec, "di") &&
             !spec.precision) {
    FormatSpec whole = spec;
    whole.type = 'f';
    whole.precision = 0;
    AppendExact(OwnText(value), whole, out);
  } else {
    return Unsuited(value, spec);
  }
  return Status::OK();
}

}  // namespace

LogicalType FormattedAs(const LogicalType& type) {
  if (IsFloating(type)) return LogicalType::Double();
  // An integer literal that is too large for a BIGINT is such a decimal.
  if (IsDecimal(type) && type.scale() == 0 && type.precision() > kMaxInt64DecimalPrecision)
    return LogicalType::HugeInt();
  if (IsInteger(type) && type.id() != TypeId::kHugeInt && type.id() != TypeId::kUBigInt)
    return LogicalType::BigInt();
  return IsExactNumber(type) || type.id() == TypeId::kBoolean ? type : LogicalType::Varchar();
}

std::optional<Int128> FormatArgument::AsInteger() const {
  switch (type.id()) {
    case TypeId::kBoolean:
      return vector.At<uint8_t>(row);
    case TypeId::kBigInt:
      return vector.At<int64_t>(row);
    case TypeId::kUBigInt:
      return vector.At<uint64_t>(row);
    case TypeId::kHugeInt:
      return vector.At<Int128>(row);
    default:
      return std::nullopt;
  }
}

Status AppendFormatted(const FormatArgument& value, const FormatSpec& spec, std::string* out) {
  const LogicalType& type = value.type;
  const bool is_number = IsFloating(type) || IsExactNumber(type);
  if (spec.type == 's' || (spec.type == 0 && !is_number)) {
    if (IsText(type)) {
      AppendString(value.vector.At<StringRef>(value.row).view(), spec, out);
    } else {
      AppendString(OwnText(value), spec, out);
    }
  } else if (IsTypeAmong(spec, "diuxXobBc") || (spec.type == 0 && IsInteger(type))) {
    return AppendAsInteger(value, spec, out);
  } else if (!is_number) {
    return Unsuited(value, spec);
  } else if (spec.precision > kMostPlaces) {
    return Error(ErrorCode::kLimitExceeded, "a number's precision is more than ", kMostPlaces)
        .ToStatus();
  } else if (IsFloating(type)) {
    AppendFloat(value.vector.At<double>(value.row), spec, out);
  } else {
    AppendExact(OwnText(value), spec, out);
  }
  return Status::OK();
}

}  // namespace bowstring
