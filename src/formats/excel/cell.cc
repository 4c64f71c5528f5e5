#include "formats/excel/cell.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <re2/re2.h>

#include "functions/cast.h"
#include "types/datetime.h"
#include "types/numbers.h"

namespace bowstring {
namespace {

SheetCell TicksCell(CellType type, int64_t micros) { return {.type = type, .integer = micros}; }

// A serial is a binary fraction of a day, so 10:00 may be stored as 09:59:59.9999997. Excel shows
// milliseconds at most.
int64_t RoundedMicros(double seconds) { return std::llround(seconds * 1000) * 1000; }

// A format that shows only the day does not take the time away.
SheetCell MomentCell(int64_t micros, NumberFormat format) {
  // The last moment of 9999 often stands for "never", and must not be rounded into the year 10000.
  constexpr int64_t kYear10000 = 2'932'897 * kMicrosPerDay;
  if (micros == kYear10000) micros -= 1000;
  const bool is_day = format != NumberFormat::kDateAndTime && micros % kMicrosPerDay == 0;
  return TicksCell(is_day ? CellType::kDate : CellType::kTimestamp, micros);
}

// `micros` count from day 0.
SheetCell SerialDateCell(int64_t micros, NumberFormat format, DateSystem dates) {
  constexpr int64_t kDayZero1900 = -25'569, kDayZero1904 = -24'107, kLeapDay = 60;
  const int64_t day = FloorDivide(micros, kMicrosPerDay);
  int64_t day_zero = dates == DateSystem::k1904 ? kDayZero1904 : kDayZero1900;
  if (dates == DateSystem::k1900 && day >= 0 && day <= kLeapDay) {
    SheetCell time = TicksCell(CellType::kTime, micros % kMicrosPerDay);
    if (day == 0 && time.integer > 0) return time;
    // The calendar has neither day, so they are kept as Excel shows them.
    if (day == 0) return {.text = "1900-01-00"};
    if (day == kLeapDay)
      return {.text = "1900-02-29" + (time.integer > 0 ? " " + time.ToText() : "")};
    ++day_zero;
  }
  return MomentCell(micros + (day_zero * kMicrosPerDay), format);
}

SheetCell SerialCell(double serial, NumberFormat format, DateSystem dates) {
  // A sum of times may pass 24 hours under a clock's format. Far beyond that, a date is hidden.
  constexpr double kMostDaysOfSum = 366;
  const int64_t micros = RoundedMicros(serial * kSecondsPerDay);
  if (format == NumberFormat::kDuration) return TicksCell(CellType::kDuration, micros);
  if (format != NumberFormat::kTime) return SerialDateCell(micros, format, dates);
  if (serial > kMostDaysOfSum) return SerialDateCell(micros, NumberFormat::kDateAndTime, dates);
  const bool is_of_day = micros >= 0 && micros < kMicrosPerDay;
  return TicksCell(is_of_day ? CellType::kTime : CellType::kDuration, micros);
}

std::optional<SheetCell> IsoDurationCell(std::string_view text) {
  static const RE2 duration(
      R"((-?)P(?:(\d{1,6})D)?(?:T(?:(\d{1,8})H)?(?:(\d{1,9})M)?(?:(\d{1,11}(?:\.\d+)?)S)?)?)");
  std::string sign, days, hours, minutes, seconds;
  if (!RE2::FullMatch(text, duration, &sign, &days, &hours, &minutes, &seconds))
    return std::nullopt;
  const auto number = [](const std::string& digits) { return ParseDouble(digits).value_or(0); };
  const int64_t micros = RoundedMicros((number(days) * kSecondsPerDay) + (number(hours) * 3600) +
                                       (number(minutes) * 60) + number(seconds));
  return TicksCell(CellType::kDuration, sign.empty() ? micros : -micros);
}

}  // namespace

bool SheetCell::IsBlank() const { return type == CellType::kText && Trim(text).empty(); }

std::string SheetCell::ToText() const {
  switch (type) {
    case CellType::kBoolean:
      return integer != 0 ? "true" : "false";
    case CellType::kInteger:
      return std::to_string(integer);
    case CellType::kDouble:
      return fmt::to_string(real);
    case CellType::kDate:
      return DateText(integer / kMicrosPerDay);
    case CellType::kTimestamp:
      return ValueText(Value::Of(LogicalType::Timestamp(), integer));
    case CellType::kTime:
      return ValueText(Value::Of(LogicalType::Time(), integer));
    case CellType::kDuration:
      return ValueText(Value::Of(LogicalType::Duration(), integer));
    default:
      return text;
  }
}

const SheetCell* SheetRow::Find(uint32_t column) const {
  const auto found = std::ranges::lower_bound(cells, column, {}, &SheetCell::column);
  return found != cells.end() && found->column == column ? &*found : nullptr;
}

bool SheetRow::IsBlank() const { return std::ranges::all_of(cells, &SheetCell::IsBlank); }

size_t SheetRow::bytes() const {
  size_t total = sizeof(SheetRow) + (cells.capacity() * sizeof(SheetCell));
  for (const SheetCell& cell : cells) total += cell.text.size();
  return total;
}

std::optional<SheetCell> NumberCell(std::string_view text, NumberFormat format, DateSystem dates) {
  // 10000-01-01 and 0001-01-01. Excel has no date to show for a serial beyond these.
  constexpr double kEndOfDates = 2'958'466, kStartOfDates = -693'593;
  constexpr double kMostExactInteger = 0x1p53;
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), integer);
  const bool is_integer = error == std::errc() && end == text.data() + text.size();
  const std::optional<double> real = is_integer ? static_cast<double>(integer) : ParseDouble(text);
  if (!real) return std::nullopt;
  if (format != NumberFormat::kNumber && *real >= kStartOfDates && *real <= kEndOfDates)
    return SerialCell(*real, format, dates);
  if (is_integer) return SheetCell{.type = CellType::kInteger, .integer = integer};
  if (std::abs(*real) <= kMostExactInteger && std::trunc(*real) == *real)
    return SheetCell{.type = CellType::kInteger, .integer = static_cast<int64_t>(*real)};
  return SheetCell{.type = CellType::kDouble, .real = *real};
}

SheetCell IsoDateCell(std::string_view text, NumberFormat format) {
  static const RE2 moment(R"((\d{4}-\d\d-\d\d)?[T ]?(?:(\d\d:\d\d(?::\d\d)?)(\.\d+)?)?Z?)");
  std::string_view day_text, time_text, fraction;
  if (!RE2::FullMatch(text, moment, &day_text, &time_text, &fraction))
    return IsoDurationCell(text).value_or(SheetCell{.text = std::string(text)});
  const std::optional<DateTime> day = ParseDateTime(day_text);
  const std::optional<int64_t> nanos = ParseTime(time_text);
  if (day.has_value() == day_text.empty() || nanos.has_value() == time_text.empty() ||
      (!day && !nanos))
    return {.text = std::string(text)};
  // More than six decimals are the noise of a serial that has been converted.
  const double part = ParseDouble(Concat("0", fraction)).value_or(0);
  const int64_t micros =
      (nanos.value_or(0) / 1000) +
      (fraction.size() > 7 ? RoundedMicros(part) : std::llround(part * kMicrosPerSecond));
  if (day) return MomentCell((day->days * kMicrosPerDay) + micros, format);
  const bool is_time = format != NumberFormat::kDuration && micros < kMicrosPerDay;
  return TicksCell(is_time ? CellType::kTime : CellType::kDuration, micros);
}

}  // namespace bowstring
