#include "formats/text/dates.h"

#include "common/strings.h"
#include "functions/convert/strptime.h"
#include "types/text_cursor.h"

namespace bowstring {
namespace {

// In English, with three letters or more. 0 if there is none.
int TakeMonth(TextCursor* cursor) {
  const std::string_view word = cursor->While(IsLetter);
  for (size_t i = 0; i < kMonthNames.size() && word.size() >= 3; ++i) {
    if (!AsciiEqualsIgnoreCase(word, kMonthNames[i].substr(0, word.size()))) continue;
    cursor->Take('.');
    return static_cast<int>(i) + 1;
  }
  return 0;
}

int64_t TakeYear(TextCursor* cursor, bool may_be_short) {
  const size_t before = cursor->text.size();
  const int64_t year = cursor->Number(2, 4);
  const size_t digits = before - cursor->text.size();
  if (digits == 2 && may_be_short) return FullYear(year);
  return digits == 4 ? year : -1;
}

// Parts that are missing are negative or zero.
CivilDate TakeDate(TextCursor* cursor, std::optional<bool> month_first, DateOrder order) {
  const auto small = [&] { return static_cast<int>(cursor->Number(1, 2)); };
  const auto ends_short = [&] { return TextCursor(*cursor).While(IsDigit).size() <= 2; };
  if (!cursor->text.empty() && IsLetter(cursor->text[0])) {
    const int month = TakeMonth(cursor);
    const int day = cursor->Take(' ') ? small() : 0;
    cursor->Take(',');
    return {cursor->Take(' ') ? TakeYear(cursor, false) : -1, month, day};
  }
  const size_t before = cursor->text.size();
  const int first = static_cast<int>(cursor->Number(1, 4));
  const size_t digits = before - cursor->text.size();
  const char mark = cursor->text.empty() ? '\0' : cursor->text[0];
  if (digits == 3 || (mark != '-' && mark != '/' && mark != '.' && mark != ' ')) return {};
  cursor->Take(mark);
  if (digits < 4 && !cursor->text.empty() && IsLetter(cursor->text[0])) {
    const int month = TakeMonth(cursor);
    if (!cursor->Take(mark)) return {};
    if (order == DateOrder::kYearFirst && digits == 2 && ends_short())
      return {FullYear(first), month, small()};
    return {TakeYear(cursor, true), month, first};
  }
  const int second = small();
  if (mark == ' ' || !cursor->Take(mark)) return {};
  if (digits == 4) return {first, second, small()};
  const bool is_short = ends_short();
  if (order == DateOrder::kYearFirst && is_short)
    return digits == 2 && mark == '/' ? CivilDate{FullYear(first), second, small()} : CivilDate{};
  // 1.2.10 and 10-11-12 are more often versions and codes.
  const int64_t year = TakeYear(cursor, mark == '/');
  if (mark == '.') month_first = false;
  if (order == DateOrder::kDayFirst || order == DateOrder::kMonthFirst)
    month_first = order == DateOrder::kMonthFirst;
  if (!month_first && (first != second || is_short)) return {};
  return month_first == true ? CivilDate{year, first, second} : CivilDate{year, second, first};
}

std::optional<int64_t> TakeTime(TextCursor* cursor) {
  constexpr int64_t kHour = 3600 * kNanosPerSecond;
  const std::optional<int64_t> nanos = cursor->ClockTime(23);
  if (!nanos || cursor->text.empty()) return nanos;
  TextCursor ahead = *cursor;
  if (!ahead.Take(' ')) ahead.Take("\u202F");
  const std::string_view word = ahead.While(IsLetter);
  const bool is_pm = AsciiEqualsIgnoreCase(word, "pm");
  if (!is_pm && !AsciiEqualsIgnoreCase(word, "am")) return nanos;
  if (*nanos >= 13 * kHour) return std::nullopt;
  *cursor = ahead;
  return (*nanos % (12 * kHour)) + (is_pm ? 12 * kHour : 0);
}

}  // namespace

std::optional<WrittenDate> ParseWrittenDate(std::string_view text, std::optional<bool> month_first,
                                            DateOrder order) {
  TextCursor cursor{text};
  const CivilDate date = TakeDate(&cursor, month_first, order);
  if (date.year < 0 || !IsValid(date)) return std::nullopt;
  WrittenDate parsed{{FromCivil(date)}};
  if (cursor.text.empty()) return parsed;
  const auto nanos =
      cursor.Take(' ') || cursor.Take('T') || cursor.Take(", ") ? TakeTime(&cursor) : std::nullopt;
  if (!nanos) return std::nullopt;
  parsed.nanos = *nanos;
  parsed.has_time = true;
  return ReadZone(cursor.text, &parsed) ? std::optional(parsed) : std::nullopt;
}

std::optional<int64_t> ParseWrittenTime(std::string_view text) {
  TextCursor cursor{text};
  const std::optional<int64_t> nanos = TakeTime(&cursor);
  return cursor.text.empty() ? nanos : std::nullopt;
}

}  // namespace bowstring
