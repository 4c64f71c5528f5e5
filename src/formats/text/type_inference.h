// Inferring a column's type from its texts, and parsing the texts as that type.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/text/time_formats.h"
#include "vector/vector.h"

namespace bowstring {

// Parses texts as one type, under one convention.
struct ValueParser {
  // In order of preference.
  enum Kind : uint8_t { kBoolean, kInteger, kDouble, kDate, kTimestamp, kInstant, kTime, kText };

  Kind kind = kText;
  // The convention. The alternate one is a decimal comma for a number, and the month before the day
  // for a date. If it is not set, a text whose value depends on it does not parse.
  std::optional<bool> is_alternate;

  bool is_number() const { return kind == kInteger || kind == kDouble; }
  bool is_dated() const { return kind >= kDate && kind <= kInstant; }
  LogicalType type() const;

  // Fills a flat vector of type(), which is not text. An empty text is NULL. Returns the position
  // of the first text that does not fit, or else the number of texts.
  size_t Parse(std::span<const std::string_view> texts, const TimeFormats& formats,
               Vector* values) const;
};

// The candidate types of a column, given the texts that have been seen.
class TypeGuess {
 public:
  // `formats` is the same in every call. An empty text says nothing.
  void Observe(std::string_view text, const TimeFormats& formats);

  // The same, but a text that would leave no type other than text is passed over.
  void ObserveUnlessWord(std::string_view text, const TimeFormats& formats);
  // As if it had observed the texts of `other` too.
  void Merge(const TypeGuess& other);

  bool has_values() const { return has_values_; }
  // Whether no later text can change the guess.
  bool is_text() const { return (possible_[0] | possible_[1]) == 1U << ValueParser::kText; }
  // The preferred parser under one of the two conventions.
  ValueParser Best(bool alternate) const;
  // A text that both conventions read, as different values, if both read all texts. Else empty.
  std::string_view AmbiguousValue() const;
  // A text such as 2,4, if the texts are numbers under one convention only and may all be lists.
  // With commas between thousands, that takes items of three digits throughout, as in 101,102,103.
  std::string_view PossibleList() const;
  // A text such as 24/01/29, if the texts are dates and may all start with their year.
  std::string_view PossibleYearFirst() const;

 private:
  // Another way to take the texts, which stays possible until one of them rules it out.
  struct Alternative {
    bool is_ruled_out = false;
    std::string example;

    void Observe(std::string_view text, bool fits);
    void Merge(const Alternative& other);
    std::string_view Example() const { return is_ruled_out ? std::string_view() : example; }
  };

  // For each convention, a bit for each kind that has read every text.
  std::array<unsigned, 2> possible_ = {~0U, ~0U};
  // Whether any text has a fraction or an exponent. If none has, numbers that do not all fit BIGINT
  // are codes, such as phone numbers, and stay text.
  std::array<bool, 2> has_real_ = {};
  bool has_values_ = false;
  std::string differing_;
  // For each convention.
  std::array<Alternative, 2> list_;
  Alternative year_first_;
};

// true or false, in any case.
std::optional<bool> ReadBoolean(std::string_view text);

// Whether the text is a number, a code of digits, a date, a time or a boolean.
bool LooksLikeValue(std::string_view text);

}  // namespace bowstring
