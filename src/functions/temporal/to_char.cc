// The templates of times and intervals, and what they share with those of numbers.
#include "functions/temporal/to_char.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "common/identifier.h"
#include "functions/temporal/date_parts.h"
#include "functions/temporal/time_calls.h"
#include "functions/temporal/time_formats.h"
#include "types/datetime.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

// A time or an interval. An interval's fields have signs, and its hours have no bound.
struct CharFields {
  int64_t year;
  int64_t month;
  int64_t day;
  int64_t seconds;
  int64_t nanos;
  // Null for an interval.
  const WallTime* time = nullptr;
  // Empty unless it is an instant.
  Text zone{};
};

// There is no year 0: the one before 1 is 1 BC.
int64_t YearOfEra(int64_t year) { return year > 0 ? year : 1 - year; }
int64_t CharYear(const CharFields& f) { return f.time ? YearOfEra(f.year) : f.year; }
int64_t CharIsoYear(const CharFields& f) { return YearOfEra(IsoYear(f.time->day)); }
int64_t CharHour12(const CharFields& f) {
  const int64_t hour = f.seconds / 3600 % 12;
  return hour == 0 ? 12 : hour;
}

struct NumberPattern {
  Text name;
  size_t width;
  bool needs_date;
  int64_t (*read)(const CharFields& f);
  // Only the last digits of the number are written.
  bool is_cut = false;
};

using F = const CharFields&;

// Longer names come before those that they start with.
constexpr auto kNumberPatterns = std::to_array<NumberPattern>({
    {"HH24", 2, false, [](F f) { return f.seconds / 3600; }},
    {"HH12", 2, false, CharHour12},
    {"HH", 2, false, CharHour12},
    {"MI", 2, false, [](F f) { return f.seconds / 60 % 60; }},
    {"SSSSS", 0, false, [](F f) { return f.seconds; }},
    {"SSSS", 0, false, [](F f) { return f.seconds; }},
    {"SS", 2, false, [](F f) { return f.seconds % 60; }},
    {"YYYY", 4, false, CharYear},
    {"YYY", 3, false, CharYear, true},
    {"YY", 2, false, CharYear, true},
    {"Y", 1, false, CharYear, true},
    {"IYYY", 4, true, CharIsoYear},
    {"IYY", 3, true, CharIsoYear, true},
    {"IY", 2, true, CharIsoYear, true},
    {"IDDD", 3, true, [](F f) { return f.time->day - StartOfIsoYear(IsoYear(f.time->day)) + 1; }},
    {"ID", 1, true, [](F f) { return IsoWeekday(f.time->day); }},
    {"IW", 2, true, [](F f) { return IsoWeek(f.time->day); }},
    {"I", 1, true, CharIsoYear, true},
    {"MM", 2, false, [](F f) { return f.month; }},
    {"DDD", 3, false,
     [](F f) { return f.time ? DayOfYear(f.time->day) : (f.year * 360) + (f.month * 30) + f.day; }},
    {"DD", 2, false, [](F f) { return f.day; }},
    {"D", 1, true, [](F f) { return (IsoWeekday(f.time->day) % 7) + 1; }},
    {"WW", 2, true, [](F f) { return (DayOfYear(f.time->day) + 6) / 7; }},
    {"W", 1, true, [](F f) { return (f.day + 6) / 7; }},
    {"CC", 2, false, [](F f) { return f.time ? OrdinalOfYears(f.year, 100) : f.year / 100; }},
    {"J", 0, true, [](F f) { return f.time->day + kJulianDayOf1970; }},
    {"Q", 1, true, [](F f) { return (f.month + 2) / 3; }},
});

// The patterns for the first digits of the seconds' fraction.
constexpr auto kFractionPatterns = std::to_array<std::pair<Text, int>>(
    {{"MS", 3}, {"US", 6}, {"FF1", 1}, {"FF2", 2}, {"FF3", 3}, {"FF4", 4}, {"FF5", 5}, {"FF6", 6}});

// Such as CET. A zone that is an offset has no other name.
std::string ZoneAbbreviation(const CharFields& f) {
  if (f.zone.empty() || ParseUtcOffset(f.zone)) return AsciiUpper(f.zone);
  const std::chrono::seconds instant((f.time->day * kSecondsPerDay) + f.seconds - f.time->offset);
  constexpr std::chrono::seconds kReach = std::chrono::years(20'000);
  return std::chrono::locate_zone(f.zone)
      ->get_info(std::chrono::sys_seconds(std::clamp(instant, -kReach, kReach)))
      .abbrev;
}

class TimeTemplate {
 public:
  TimeTemplate(const CharFields& fields, Text format) : f_(fields), format_{format} {}

  Result<std::string> Write() && {
    while (!format_.text.empty()) {
      CheckGrowth(out_, 64);
      // Every pattern starts with a letter.
      if (!IsLetter(format_.text[0])) {
        CopyLiteral(&format_, &out_);
        continue;
      }
      if (TakePattern(&format_, "FX")) continue;
      const TextCursor start = format_;
      // TM asks for the locale's names, which are English.
      is_bare_ = TakePattern(&format_, "FM");
      are_names_bare_ = TakePattern(&format_, "TM") || is_bare_;
      number_.clear();
      if (WriteWord() || WriteZone() || WriteDigits()) {
        if (lacks_date_) return NeedsDate(start);
        const bool is_upper = format_.text.starts_with("TH");
        if (TakePattern(&format_, "TH") && !number_.empty())
          out_ += OrdinalSuffix(number_, is_upper);
      } else if (!format_.text.empty()) {
        CopyLiteral(&format_, &out_);
      }
    }
    return std::move(out_);
  }

 private:
  Status NeedsDate(const TextCursor& start) const {
    return Error(ErrorCode::kInvalidArgument, "the pattern ",
                 QuoteString(start.text.substr(0, start.text.size() - format_.text.size())),
                 " needs a date")
        .Hint("if it is meant as text, put it in double quotes")
        .ToStatus();
  }

  bool HasDate() {
    lacks_date_ = f_.time == nullptr;
    return !lacks_date_;
  }

  // A name is written in the case of its pattern: MONTH, Month or month.
  bool WriteName(Text pattern, Text name, size_t width = 0) {
    const Text written = format_.text.substr(0, pattern.size());
    if (!AsciiEqualsIgnoreCase(written, pattern)) return false;
    if (!format_.Take(pattern) && !TakePattern(&format_, AsciiUpper(pattern))) return false;
    const bool is_lower = written[0] != pattern[0];
    out_ += written == pattern ? std::string(name) : is_lower ? AsciiLower(name) : AsciiUpper(name);
    if (!are_names_bare_ && name.size() < width) out_.append(width - name.size(), ' ');
    return true;
  }

  bool WriteWord() {
    const char first = format_.text.empty() ? '\0' : static_cast<char>(format_.text[0] | 0x20);
    if (Text("abdmpr").find(first) == Text::npos) return false;
    const bool is_morning = f_.seconds / 3600 % 24 < 12;
    for (const Text pattern : {"AM", "PM"})
      if (WriteName(pattern, is_morning ? "AM" : "PM")) return true;
    for (const Text pattern : {"A.M.", "P.M."})
      if (WriteName(pattern, is_morning ? "A.M." : "P.M.")) return true;
    const int month = f_.time ? f_.time->date.month : 1;
    const Text month_name = MonthName(month), day_name = WeekdayName(f_.time ? f_.time->day : 0);
    const Text era = f_.year > 0 ? "AD" : "BC", dotted_era = f_.year > 0 ? "A.D." : "B.C.";
    const bool is_written =
        WriteName("Month", month_name, 9) || WriteName("Mon", month_name.substr(0, 3)) ||
        WriteName("Day", day_name, 9) || WriteName("Dy", day_name.substr(0, 3)) ||
        (first == 'r' && WriteName("RM", RomanNumeral(month), 4)) || WriteName("AD", era) ||
        WriteName("BC", era) || WriteName("A.D.", dotted_era) || WriteName("B.C.", dotted_era);
    if (is_written) HasDate();
    return is_written;
  }

  bool WriteZone() {
    const int64_t offset = f_.time ? f_.time->offset : 0;
    const bool is_hour = TakePattern(&format_, "TZH");
    if (is_hour || TakePattern(&format_, "OF")) {
      out_ += offset < 0 ? '-' : '+';
      AppendPadded(std::abs(offset) / 3600, is_bare_ && !is_hour ? 0 : 2, '0', &out_);
      if (!is_hour && offset % 3600 != 0)
        AppendPadded(std::abs(offset) / 60 % 60, 2, '0', &(out_ += ':'));
    } else if (TakePattern(&format_, "TZM")) {
      AppendPadded(std::abs(offset) / 60 % 60, 2, '0', &out_);
    } else if (format_.text.starts_with("TZ") || format_.text.starts_with("tz")) {
      WriteName("TZ", ZoneAbbreviation(f_));
    } else {
      return false;
    }
    HasDate();
    return true;
  }

  bool WriteDigits() {
    if (TakePattern(&format_, "Y,YYY")) {
      const int64_t year = CharYear(f_);
      out_ += Concat(year < 0 ? "-" : "", std::abs(year) / 1000, ",");
      return Append(std::abs(year) % 1000, 3);
    }
    for (const auto& [name, digits] : kFractionPatterns) {
      if (TakePattern(&format_, name))
        return Append(f_.nanos / kPowersOfTen<int64_t>[9 - digits], digits);
    }
    for (const NumberPattern& pattern : kNumberPatterns) {
      if (!TakePattern(&format_, pattern.name)) continue;
      const int64_t value = !pattern.needs_date || HasDate() ? pattern.read(f_) : 0;
      return Append(pattern.is_cut ? value % kPowersOfTen<int64_t>[pattern.width] : value,
                    is_bare_ ? 0 : pattern.width);
    }
    return false;
  }

  bool Append(int64_t value, size_t width) {
    AppendPadded(value, width, '0', &number_);
    out_ += number_;
    return true;
  }

  const CharFields& f_;
  TextCursor format_;
  std::string out_;
  // What the current pattern has written, if that is a number.
  std::string number_;
  bool is_bare_ = false;
  bool are_names_bare_ = false;
  bool lacks_date_ = false;
};

Result<std::string> IntervalToChar(Interval i, Text format) {
  const CharFields fields{i.months / 12, i.months % 12, i.days, i.nanos / kNanosPerSecond,
                          i.nanos % kNanosPerSecond};
  return TimeTemplate(fields, format).Write();
}

Result<BoundFunction> BindToChar(const CallSite& call) {
  if (call.size() != 2) return call.Mismatch();
  const LogicalType& given = call.type(0);
  const LogicalType text = LogicalType::Varchar();
  if (IsInteger(given) || IsDecimal(given)) {
    const LogicalType wide = IsInteger(given)
                                 ? LogicalType::HugeInt()
                                 : LogicalType::Decimal(kMaxDecimalPrecision, given.scale());
    return call.Choose(std::array{Vectorize([scale = given.scale()](Int128 digits, Text format) {
                                    return NumberToChar(digits, -scale, format);
                                  }).Typed({wide, text}, text)});
  }
  const LogicalType type = TicksTypeOf(call);
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
  const auto of_time = [clock, has_date = IsTimestamp(type),
                        zone = HasTimeZone(type) ? call.context.time_zone : ""](int64_t ticks,
                                                                                Text format) {
    const WallTime t(ticks, clock);
    if (!has_date) return IntervalToChar({0, 0, (t.seconds * kNanosPerSecond) + t.nanos}, format);
    const CharFields fields{t.date.year, t.date.month, t.date.day, t.seconds, t.nanos, &t, zone};
    return TimeTemplate(fields, format).Write();
  };
  return call.Choose(std::array{Vectorize(of_time).Typed({type, text}, text),
                                Vectorize(IntervalToChar), Vectorize(FloatToChar<double>),
                                Vectorize(FloatToChar<float>)});
}

}  // namespace

bool TakePattern(TextCursor* format, std::string_view pattern) {
  // Dozens are tried at each place in each row, and most fail here.
  if (format->text.empty() || (format->text[0] | 0x20) != (pattern[0] | 0x20)) return false;
  const auto lower = [](char c) { return IsLetter(c) ? static_cast<char>(c | 0x20) : c; };
  const Text start = format->text.substr(0, pattern.size());
  return (start == pattern || std::ranges::equal(start, pattern, {}, {}, lower)) &&
         format->Take(start);
}

void CopyLiteral(TextCursor* format, std::string* out) {
  const bool is_quoted = format->Take('"');
  do {
    if (format->text.empty() || (is_quoted && format->Take('"'))) return;
    if (is_quoted ? format->text.size() > 1 : format->text.starts_with("\\\"")) format->Take('\\');
    *out += format->text[0];
    format->text.remove_prefix(1);
  } while (is_quoted);
}

std::string OrdinalSuffix(std::string_view digits, bool upper) {
  const bool is_teen = digits.size() > 1 && digits[digits.size() - 2] == '1';
  const int last = digits.back() - '0';
  const Text suffix = std::array{"th", "st", "nd", "rd"}[is_teen || last > 3 ? 0 : last];
  return upper ? AsciiUpper(suffix) : std::string(suffix);
}

std::string RomanNumeral(int64_t number) {
  constexpr std::array kValues = {1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1};
  constexpr std::array kLetters = {"M",  "CM", "D",  "CD", "C",  "XC", "L",
                                   "XL", "X",  "IX", "V",  "IV", "I"};
  std::string numeral;
  for (size_t i = 0; i < kValues.size(); ++i) {
    for (; number >= kValues[i]; number -= kValues[i]) numeral += kLetters[i];
  }
  return numeral;
}

void AddToChar(FunctionRegistry* r) {
  r->Add({"to_char", "to_char(x, template)",
          "A time, an interval or a number as text, by PostgreSQL's patterns, such as `YYYY-MM-DD "
          "HH24:MI` or `FM9,990.00`.",
          "to_char(DATE '2021-01-03', 'FMDay, FMDDth Mon YYYY')", "Sunday, 3rd Jan 2021"},
         BindToChar);
}

}  // namespace bowstring
