// Reading a text from left to right.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "common/strings.h"
#include "types/calendar.h"

namespace bowstring {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

// The text that is left to read.
struct TextCursor {
  std::string_view text;

  bool Take(char c) {
    if (!text.starts_with(c)) return false;
    text.remove_prefix(1);
    return true;
  }
  bool Take(std::string_view start) {
    if (!text.starts_with(start)) return false;
    text.remove_prefix(start.size());
    return true;
  }
  int Sign() { return Take('-') ? -1 : (Take('+'), 1); }

  template <typename Test>
  std::string_view While(Test test) {
    const std::string_view run(text.begin(), std::ranges::find_if_not(text, test));
    text.remove_prefix(run.size());
    return run;
  }

  // -1 unless there are from `least` to `most` digits.
  int64_t Number(size_t least, size_t most) {
    const std::string_view digits = While(IsDigit);
    if (digits.size() < least || digits.size() > most) return -1;
    int64_t number = 0;
    for (const char c : digits) number = (number * 10) + (c - '0');
    return number;
  }

  // The digits after the point of a number of seconds.
  int64_t FractionNanos() {
    int64_t nanos = 0;
    int64_t unit = kNanosPerSecond;
    for (const char c : While(IsDigit)) nanos += (unit /= 10) * (c - '0');
    return nanos;
  }

  std::optional<int64_t> ClockTime(int64_t most_hours) {
    const int64_t hours = Number(1, 7);
    const int64_t minutes = Take(':') ? Number(1, 2) : -1;
    const int64_t seconds = Take(':') ? Number(1, 2) : 0;
    if (hours < 0 || hours > most_hours || minutes < 0 || minutes > 59 || seconds < 0 ||
        seconds > 59) {
      return std::nullopt;
    }
    const Int128 whole = Int128{(((hours * 60) + minutes) * 60) + seconds} * kNanosPerSecond;
    return IfFits<int64_t>(Take('.') ? whole + FractionNanos() : whole);
  }
};

}  // namespace bowstring
