// strftime and strptime. The C library's know neither fractions of a second nor our zones.
#include "functions/temporal/time_formats.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <vector>

#include "common/identifier.h"
#include "functions/adapters.h"
#include "functions/cast.h"
#include "functions/convert/strptime.h"
#include "functions/temporal/date_parts.h"
#include "functions/temporal/time_calls.h"
#include "types/datetime.h"

namespace bowstring {
namespace {

// A number of strftime, with its usual width and fill.
struct TimeNumber {
  int64_t value;
  size_t width = 2;
  char fill = '0';
};

std::optional<TimeNumber> NumberOfCode(char code, const WallTime& t) {
  const int64_t hour = t.seconds / 3600, weekday = IsoWeekday(t.day);
  switch (code) {
    case 'Y':
      return TimeNumber{t.date.year, 4};
    case 'G':
      return TimeNumber{IsoYear(t.day), 4};
    case 'C':
      return TimeNumber{t.date.year / 100};
    case 'y':
      return TimeNumber{std::abs(t.date.year % 100)};
    case 'm':
      return TimeNumber{t.date.month};
    case 'd':
    case 'e':
      return TimeNumber{t.date.day, 2, code == 'd' ? '0' : ' '};
    case 'j':
      return TimeNumber{DayOfYear(t.day), 3};
    case 'U':
      return TimeNumber{(DayOfYear(t.day) + 6 - (weekday % 7)) / 7};
    case 'W':
      return TimeNumber{(DayOfYear(t.day) + 7 - weekday) / 7};
    case 'V':
      return TimeNumber{IsoWeek(t.day)};
    case 'u':
    case 'w':
      return TimeNumber{code == 'u' ? weekday : weekday % 7, 1};
    case 'H':
    case 'k':
      return TimeNumber{hour, 2, code == 'H' ? '0' : ' '};
    case 'I':
    case 'l':
      return TimeNumber{((hour + 11) % 12) + 1, 2, code == 'I' ? '0' : ' '};
    case 'M':
      return TimeNumber{t.seconds / 60 % 60};
    case 'S':
      return TimeNumber{t.seconds % 60};
    case 's':
      return TimeNumber{(t.day * kSecondsPerDay) + t.seconds - t.offset, 1};
    case 'g':
      return TimeNumber{t.nanos / 1'000'000, 3};
    case 'f':
      return TimeNumber{t.nanos / 1000, 6};
    case 'n':
      return TimeNumber{t.nanos, 9};
    default:
      return std::nullopt;
  }
}

std::optional<Text> WordOfCode(char code, const WallTime& t) {
  const bool is_morning = t.seconds < kSecondsPerDay / 2;
  if (code == 'a' || code == 'A') return WeekdayName(t.day).substr(0, code == 'a' ? 3 : Text::npos);
  if (code == 'b' || code == 'h') return MonthName(t.date.month).substr(0, 3);
  if (code == 'B') return MonthName(t.date.month);
  if (code == 'p') return is_morning ? "AM" : "PM";
  if (code == 'P') return is_morning ? "am" : "pm";
  if (code == 't') return "\t";
  if (code == '%') return "%";
  return std::nullopt;
}

// `zone` is empty for a time that has none.
Status AppendTime(const WallTime& t, Text format, Text zone, std::string* out) {
  for (size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      *out += format[at];
      continue;
    }
    const Text written = format.substr(at, format.substr(at).starts_with("%-") ? 3 : 2);
    at += written.size() - 1;
    const char code = written.size() > 1 ? written.back() : '\0';
    CheckGrowth(*out, 64);
    if (const auto number = NumberOfCode(code, t)) {
      const bool is_bare = written.size() == 3 && code != 'f' && code != 'g' && code != 'n';
      AppendPadded(number->value, is_bare ? 0 : number->width, number->fill, out);
    } else if (const auto word = WordOfCode(code, t)) {
      *out += *word;
    } else if (code == 'z' || code == 'Z') {
      *out += code == 'z' ? OffsetText(t.offset) : std::string(zone);
    } else if (const Text parts = CompoundDirective(code); !parts.empty()) {
      RETURN_IF_ERROR(AppendTime(t, parts, zone, out));
    } else {
      return Error(ErrorCode::kInvalidArgument, QuoteString(written), " is not a code of strftime")
          .ToStatus();
    }
  }
  return Status::OK();
}

Result<BoundFunction> BindStrftime(const CallSite& call) {
  const LogicalType type = ExactTimeTypeOf(call), text = LogicalType::Varchar();
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, call.context.time_zone));
  const std::string zone = HasTimeZone(type) ? call.context.time_zone : "";
  const auto write = [=](int64_t ticks, Text format) -> Result<std::string> {
    std::string out;
    RETURN_IF_ERROR(AppendTime(WallTime(ticks, clock), format, zone, &out));
    return out;
  };
  const BoundFunction time_first = Vectorize(write).Typed({type, text}, text);
  return call.Choose(std::array{time_first, Commuted(time_first)});
}

Status CheckFormat(Text format) {
  const std::optional<char> letter = UnusableDirective(format);
  if (!letter) return Status::OK();
  return Error(ErrorCode::kNotSupported, "strptime cannot use %", *letter, " in ",
               QuoteString(format))
      .Hint("%p needs an hour, and an ISO week (%V) goes with an ISO year (%G)")
      .ToStatus();
}

// The format of a row, or those of its list that are not NULL.
void CollectFormats(const Vector& formats, size_t row, std::vector<Text>* texts) {
  texts->clear();
  if (formats.type() == PhysicalType::kString) {
    texts->push_back(formats.At<StringRef>(row).view());
    return;
  }
  const ListRef list = formats.At<ListRef>(row);
  const Vector& elements = formats.children()[0];
  for (uint32_t i = list.offset; i < list.offset + list.size; ++i) {
    if (!elements.IsNull(i)) texts->push_back(elements.At<StringRef>(i).view());
  }
}

struct TimeReader {
  Clock clock;
  bool gives_instant;
  CastMode mode;

  Result<std::optional<int64_t>> Read(Text text, std::span<const Text> formats) const {
    for (const Text format : formats) {
      CountStep(text.size() + format.size());
      const std::optional<DateTime> parsed = ParseDateTimeAs(text, format);
      if (!parsed) {
        RETURN_IF_ERROR(CheckFormat(format));
        continue;
      }
      const std::optional<int64_t> ticks = TicksOf(*parsed);
      if (ticks || mode == CastMode::kTry) return ticks;
      return Overflow("TIMESTAMP_NS");
    }
    if (mode == CastMode::kTry) return std::nullopt;
    return Error(
               ErrorCode::kInvalidCast, QuoteString(text), " is not a time in ",
               formats.size() == 1 ? "the format " + QuoteString(formats[0]) : "any of the formats")
        .ToStatus();
  }

  // Where the formats are not all alike, the session's zone stands between them.
  std::optional<int64_t> TicksOf(const DateTime& time) const {
    const auto ticks =
        IfFits<int64_t>((Int128{time.days} * kSecondsPerDay * clock.ticks_per_second) +
                        (time.nanos / (kNanosPerSecond / clock.ticks_per_second)));
    if (!ticks || time.zone.has_value() == gives_instant) return ticks;
    return IfFits<int64_t>(gives_instant ? clock.ToInstant(*ticks) : clock.ToLocal(*ticks));
  }

  Result<Vector> operator()(std::span<const Vector> arguments, size_t size) const {
    ResultWriter<Result<std::optional<int64_t>>> writer(size);
    std::vector<Text> formats;
    for (size_t row = 0; row < size; ++row) {
      if (arguments[0].IsNull(row) || arguments[1].IsNull(row)) {
        writer.vector().SetNull(row);
        continue;
      }
      CollectFormats(arguments[1], row, &formats);
      if (!writer.Write(row, Read(arguments[0].At<StringRef>(row).view(), formats))) break;
    }
    return writer.Finish({});
  }
};

Result<BoundFunction> BindStrptime(const CallSite& call, CastMode mode) {
  if (call.size() != 2) return call.Mismatch();
  const LogicalType text = LogicalType::Varchar();
  const LogicalType given = call.type(1).id() == TypeId::kList ? LogicalType::List(text) : text;
  const Result<Value> constant = call.Constant(1, given);
  std::vector<Text> formats;
  if (constant.ok()) CollectFormats(constant->vector(), 0, &formats);
  const bool gives_instant = std::ranges::any_of(formats, ReadsInstant);
  const LogicalType result = LogicalType::Timestamp(
      std::ranges::any_of(formats, ReadsNanoseconds) ? TimeUnit::NANO : TimeUnit::MICRO,
      gives_instant ? call.context.time_zone : "");
  ASSIGN_OR_RETURN(const TimeZone zone, TimeZone::Find(call.context.time_zone));
  BoundFunction function =
      MakeScalar({text, given}, result, Nulls::kPropagate,
                 TimeReader{{result.ticks_per_second(), zone}, gives_instant, mode});
  function.can_fail = true;
  return call.Choose({&function, 1});
}

}  // namespace

WallTime::WallTime(int64_t ticks, const Clock& clock) {
  const int64_t instant = FloorDivide(ticks, clock.ticks_per_second);
  offset = clock.zone.OffsetAtInstant(instant);
  day = FloorDivide(instant + offset, kSecondsPerDay);
  date = ToCivil(day);
  seconds = FloorModulo(instant + offset, kSecondsPerDay);
  nanos = FloorModulo(ticks, clock.ticks_per_second) * (kNanosPerSecond / clock.ticks_per_second);
}

std::string_view WeekdayName(int64_t day) { return kWeekdayNames[IsoWeekday(day) % 7]; }
std::string_view MonthName(int month) { return kMonthNames[month - 1]; }

void AppendPadded(int64_t number, size_t width, char fill, std::string* out) {
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), std::abs(number)).ptr;
  const size_t size = end - digits.data();
  if (number < 0) *out += '-';
  if (size < width) out->append(width - size, fill);
  out->append(digits.data(), size);
}

void AddTimeFormats(FunctionRegistry* r) {
  r->Add({"strftime", "strftime(t, format); strftime(format, t)",
          "A time as text, with C's `%` codes. `%g`, `%f` and `%n` are milliseconds, microseconds "
          "and nanoseconds, and `%c` and `%x` write as ISO 8601 does.",
          "strftime(DATE '2021-01-03', '%-d %b %Y')", "3 Jan 2021"},
         BindStrftime);
  r->Add({"strptime", "strptime(s, format); strptime(s, formats)",
          "Text as a timestamp, by the same codes, or by the first format of a list that matches. "
          "With `%z`, `%Z` or `%s` it is a TIMESTAMPTZ, and with `%n` in nanoseconds.",
          "strptime('03/01/2021', '%d/%m/%Y')", "2021-01-03 00:00:00"},
         [](const CallSite& call) { return BindStrptime(call, CastMode::kStrict); });
  r->Add(
      {"try_strptime", "try_strptime(s, format)", "The same, or NULL for text that does not match.",
       "try_strptime('31/02/2021', '%d/%m/%Y')", "NULL"},
      [](const CallSite& call) { return BindStrptime(call, CastMode::kTry); });
}

}  // namespace bowstring
