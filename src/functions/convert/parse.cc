#include "functions/convert/parse.h"

#include <array>
#include <cmath>
#include <ctime>

#include <fast_float/fast_float.h>

#include "common/identifier.h"
#include "functions/convert/text_cursor.h"

namespace bowstring {
namespace {

// Takes `.%f`, which strptime lacks, out of `format`, and what it matches out of `text`. The rest
// must be left to one call, as directives act together: `%p` changes the hour that `%I` read.
std::optional<int64_t> CutFraction(std::string* text, std::string* format) {
  constexpr std::string_view kDirective = ".%f";
  const size_t directive_at = format->find(kDirective);
  if (directive_at == std::string::npos) return 0;
  std::tm unused{};
  const char* rest = strptime(text->c_str(), format->substr(0, directive_at).c_str(), &unused);
  if (rest == nullptr) return std::nullopt;
  TextCursor cursor{rest};
  if (!cursor.Take('.')) return std::nullopt;
  const int64_t nanos = cursor.FractionNanos();
  // A space stands in on both sides, so that the seconds do not run into a number after them.
  text->replace(rest - text->c_str(), cursor.text.data() - rest, " ");
  format->replace(directive_at, kDirective.size(), " ");
  return nanos;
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

std::optional<double> ParseDouble(std::string_view text) {
  text = Trim(text);
  double value = 0;
  const auto format =
      fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus;
  const auto [end, error] =
      fast_float::from_chars(text.data(), text.data() + text.size(), value, format);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

std::optional<Int128> ParseDecimal(std::string_view text, int scale) {
  TextCursor cursor{Trim(text)};
  const int sign = cursor.Sign();
  const std::string_view whole = cursor.While(IsDigit);
  const std::string_view fraction = cursor.Take('.') ? cursor.While(IsDigit) : "";
  int64_t kept = static_cast<int64_t>(whole.size()) + scale;
  if (cursor.Take('e') || cursor.Take('E')) {
    const int exponent_sign = cursor.Sign();
    const int64_t exponent = cursor.Number(1, 4);
    if (exponent < 0) return std::nullopt;
    kept += exponent_sign * exponent;
  }
  if (!cursor.text.empty() || (whole.empty() && fraction.empty())) return std::nullopt;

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

std::optional<char> IgnoredDirective(std::string_view format) {
  std::string letters;
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
    at = format.find_first_not_of("-_0^#EO", at + 1);
    if (at == std::string_view::npos) break;
    letters += format[at];
  }
  const auto has = [&](const char* any) { return letters.find_first_of(any) != std::string::npos; };
  for (const char letter : letters) {
    if (letter == 'Z' || letter == 'G' || letter == 'g' || letter == 'V') return letter;
    if (letter == 'p' && !has("Il")) return letter;
    if ((letter == 'U' || letter == 'W') && !has("aAuwdej")) return letter;
  }
  return std::nullopt;
}

std::optional<DateTime> ParseDateTimeAs(std::string_view text, std::string_view format) {
  if (IgnoredDirective(format)) return std::nullopt;
  std::string input(text);
  std::string pattern(format);
  const auto nanos = CutFraction(&input, &pattern);
  if (!nanos) return std::nullopt;
  std::tm fields{.tm_mday = 1};
  const char* rest = strptime(input.c_str(), pattern.c_str(), &fields);
  const CivilDate date{fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday};
  if (rest != input.data() + input.size() || !IsValid(date) || fields.tm_sec > 59)
    return std::nullopt;
  const int64_t seconds =
      (((fields.tm_hour * 60) + fields.tm_min) * 60) + fields.tm_sec - fields.tm_gmtoff;
  DateTime parsed{FromCivil(date) + FloorDivide(seconds, kSecondsPerDay),
                  (FloorModulo(seconds, kSecondsPerDay) * kNanosPerSecond) + *nanos};
  if (format.find("%z") != std::string_view::npos) parsed.zone = TimeZone();
  return parsed;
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

std::optional<Interval> Scale(const Interval& interval, double factor) {
  const long double months = interval.months * factor;
  const long double days =
      (interval.days * factor) + ((months - std::trunc(months)) * Interval::kDaysPerMonth);
  const long double spill = (days - std::trunc(days)) * kMicrosPerDay;
  const long double nanos =
      std::round(interval.nanos * static_cast<long double>(factor)) + (std::round(spill) * 1000);
  const bool fits =
      std::abs(months) <= INT32_MAX && std::abs(days) <= INT32_MAX && std::abs(nanos) < 9.2e18;
  if (!fits) return std::nullopt;
  return Interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                  static_cast<int64_t>(nanos)};
}

std::optional<Interval> AddIntervals(const Interval& a, const Interval& b, int sign) {
  const auto months = IfFits<int32_t>(a.months + (Int128{sign} * b.months));
  const auto days = IfFits<int32_t>(a.days + (Int128{sign} * b.days));
  const auto nanos = IfFits<int64_t>(a.nanos + (Int128{sign} * b.nanos));
  if (!months || !days || !nanos) return std::nullopt;
  return Interval{*months, *days, *nanos};
}

std::optional<Interval> ParseInterval(std::string_view text) {
  TextCursor cursor{Trim(text)};
  if (cursor.text.empty()) return std::nullopt;
  Interval total;
  for (; !cursor.text.empty(); cursor.text = Trim(cursor.text)) {
    if (EqualsIgnoreCase(cursor.text, "ago")) return AddIntervals({}, total, -1);
    const int sign = cursor.Sign();
    std::optional<Interval> part;
    TextCursor clock = cursor;
    if (const auto nanos = clock.ClockTime(999'999)) {
      cursor = clock;
      part = Interval{0, 0, *nanos};
    } else {
      const auto count = ParseDouble(cursor.While([](char c) { return IsDigit(c) || c == '.'; }));
      cursor.text = Trim(cursor.text);
      const auto unit = IntervalUnit(cursor.While([](char c) { return c >= 'A'; }));
      if (count && unit) part = Scale(*unit, *count);
    }
    const auto sum = part ? AddIntervals(total, *part, sign) : std::nullopt;
    if (!sum) return std::nullopt;
    total = *sum;
  }
  return total;
}

}  // namespace bowstring
