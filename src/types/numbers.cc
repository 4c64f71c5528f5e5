#include "types/numbers.h"

#include <array>

#include <fast_float/fast_float.h>

#include "common/identifier.h"
#include "types/text_cursor.h"
#include "types/interval.h"

namespace bowstring {
namespace {

template <typename Float>
std::optional<Float> ParseNearest(std::string_view text) {
  text = Trim(text);
  Float value = 0;
  const auto format =
      fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus;
  const auto [end, error] =
      fast_float::from_chars(text.data(), text.data() + text.size(), value, format);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

// A number as it is written.
struct Numeral {
  int sign;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

std::optional<Numeral> ReadNumeral(std::string_view text) {
  TextCursor cursor{Trim(text)};
  Numeral numeral{cursor.Sign(), cursor.While(IsDigit),
                  cursor.Take('.') ? cursor.While(IsDigit) : ""};
  if (cursor.Take('e') || cursor.Take('E')) {
    const int sign = cursor.Sign();
    const int64_t exponent = cursor.Number(1, 4);
    if (exponent < 0) return std::nullopt;
    numeral.exponent = sign * exponent;
  }
  const bool has_digits = !numeral.whole.empty() || !numeral.fraction.empty();
  return cursor.text.empty() && has_digits ? std::optional(numeral) : std::nullopt;
}

// `count` of a unit. Its places beyond the 18th are far below a nanosecond of any.
std::optional<Interval> CountOf(const Interval& unit, std::string_view count) {
  const int places = count.find('.') == std::string_view::npos ? 0 : 18;
  const auto digits = ParseDecimal(count, places);
  return digits ? Scale(unit, *digits, PowerOfTen(places)) : std::nullopt;
}

}  // namespace

std::optional<bool> ParseBoolean(std::string_view text) {
  const std::string word = FoldCase(Trim(text));
  for (const char* yes : {"true", "t", "yes", "y", "on", "1"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"false", "f", "no", "n", "off", "0"}) {
    if (word == no) return false;
  }
  return std::nullopt;
}

std::optional<Int128> ParseInteger(std::string_view text) {
  if (text.find_first_of(".eE") != std::string_view::npos) return std::nullopt;
  return ParseDecimal(text, 0);
}

std::optional<double> ParseDouble(std::string_view text) { return ParseNearest<double>(text); }
std::optional<float> ParseFloat(std::string_view text) { return ParseNearest<float>(text); }

std::optional<Int128> ParseDecimal(std::string_view text, int scale) {
  const std::optional<Numeral> numeral = ReadNumeral(text);
  if (!numeral) return std::nullopt;
  const auto& [sign, whole, fraction, exponent] = *numeral;
  const int64_t kept = std::ssize(whole) + exponent + scale;
  const auto digit = [&](size_t i) {
    if (i < whole.size()) return whole[i] - '0';
    return i - whole.size() < fraction.size() ? fraction[i - whole.size()] - '0' : 0;
  };
  constexpr Int128 kFull = PowerOfTen(kMaxDecimalPrecision - 1);
  Int128 value = 0;
  for (int64_t i = 0; i < kept; ++i) {
    if (value >= kFull) return std::nullopt;
    value = (value * 10) + digit(i);
  }
  return sign * (value + (kept >= 0 && digit(kept) >= 5 ? 1 : 0));
}

TypePtr DecimalTypeOf(std::string_view text) {
  const std::optional<Numeral> numeral = ReadNumeral(text);
  if (!numeral) return nullptr;
  std::string_view whole = numeral->whole;
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  const int64_t scale = std::max<int64_t>(std::ssize(numeral->fraction) - numeral->exponent, 0);
  const int64_t precision = std::max<int64_t>(std::ssize(whole) + numeral->exponent, 0) + scale;
  if (precision > kMaxDecimalPrecision) return nullptr;
  return DecimalType(static_cast<int>(precision), static_cast<int>(scale));
}

bool ReadZone(std::string_view rest, DateTime* time) {
  if (rest.empty()) return true;
  const auto zone = TimeZone::Find(Trim(rest));
  if (zone.ok()) time->zone = *zone;
  return zone.ok();
}

std::optional<DateTime> ParseDateTime(std::string_view text) {
  TextCursor cursor{Trim(text)};
  const int sign = cursor.Sign();
  const int64_t year = cursor.Number(4, 7);
  const char separator = cursor.text.starts_with('/') ? '/' : '-';
  const int64_t month = cursor.Take(separator) ? cursor.Number(1, 2) : -1;
  const int64_t day = cursor.Take(separator) ? cursor.Number(1, 2) : -1;
  const CivilDate date{sign * year, static_cast<int>(month), static_cast<int>(day)};
  if (year < 0 || !IsValid(date)) return std::nullopt;
  DateTime parsed{FromCivil(date)};
  if (cursor.text.empty()) return parsed;

  const auto nanos = cursor.Take(' ') || cursor.Take('T') ? cursor.ClockTime(23) : std::nullopt;
  if (!nanos) return std::nullopt;
  parsed.nanos = *nanos;
  return ReadZone(cursor.text, &parsed) ? std::optional(parsed) : std::nullopt;
}

std::optional<int64_t> ParseTime(std::string_view text) {
  TextCursor cursor{Trim(text)};
  const auto nanos = cursor.ClockTime(23);
  return cursor.text.empty() ? nanos : std::nullopt;
}

std::optional<Interval> IntervalUnit(std::string_view name) {
  static constexpr auto kUnits = std::to_array<std::pair<std::string_view, Interval>>({
      {"millennium", {12'000}},
      {"century", {1200}},
      {"centuries", {1200}},
      {"decade", {120}},
      {"year", {12}},
      {"y", {12}},
      {"quarter", {3}},
      {"month", {1}},
      {"mon", {1}},
      {"week", {0, 7}},
      {"w", {0, 7}},
      {"day", {0, 1}},
      {"d", {0, 1}},
      {"hour", {0, 0, 3600 * kNanosPerSecond}},
      {"h", {0, 0, 3600 * kNanosPerSecond}},
      {"minute", {0, 0, 60 * kNanosPerSecond}},
      {"min", {0, 0, 60 * kNanosPerSecond}},
      {"second", {0, 0, kNanosPerSecond}},
      {"sec", {0, 0, kNanosPerSecond}},
      {"s", {0, 0, kNanosPerSecond}},
      {"millisecond", {0, 0, 1'000'000}},
      {"ms", {0, 0, 1'000'000}},
      {"microsecond", {0, 0, 1000}},
      {"us", {0, 0, 1000}},
      {"nanosecond", {0, 0, 1}},
  });
  const std::string folded = FoldCase(name);
  for (const auto& [word, unit] : kUnits) {
    const bool plural =
        word.size() > 2 && folded.ends_with('s') && folded.size() == word.size() + 1;
    if (folded == word || (plural && folded.starts_with(word))) return unit;
  }
  return std::nullopt;
}

std::optional<Interval> ParseInterval(std::string_view text) {
  constexpr int64_t kMostHours = INT64_MAX / kNanosPerSecond / 3600;
  TextCursor cursor{Trim(text)};
  if (cursor.text.empty()) return std::nullopt;
  Interval total;
  for (; !cursor.text.empty(); cursor.text = Trim(cursor.text)) {
    if (EqualsIgnoreCase(cursor.text, "ago")) return AddIntervals({}, total, -1);
    const int sign = cursor.Sign();
    std::optional<Interval> part;
    TextCursor clock = cursor;
    if (const auto nanos = clock.ClockTime(kMostHours)) {
      cursor = clock;
      part = Interval{0, 0, *nanos};
    } else {
      const std::string_view count = cursor.While([](char c) { return IsDigit(c) || c == '.'; });
      cursor.text = Trim(cursor.text);
      const auto unit = IntervalUnit(cursor.While([](char c) { return c >= 'A'; }));
      if (unit) part = CountOf(*unit, count);
    }
    const auto sum = part ? AddIntervals(total, *part, sign) : std::nullopt;
    if (!sum) return std::nullopt;
    total = *sum;
  }
  return total;
}

}  // namespace bowstring
