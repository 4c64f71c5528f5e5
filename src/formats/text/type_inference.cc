// Type inference by elimination. A column starts with every candidate type, and each text of the
// sample removes those that cannot parse it without loss: 007 is no integer, and a number of twenty
// digits is no double. The first candidate that is left, in the order of ValueParser::Kind, wins.
// VARCHAR is never removed, so more samples can only widen a type, and a retry makes progress.
//
// Texts are written under one of two conventions: a decimal point or a decimal comma, and the day
// or the month first. The candidates are kept for each convention apart. If both survive and give
// some text different values, the guess keeps that text as an example, and the caller must settle
// the convention from the options or from other columns, or refuse (csv/columns.cc). Scans use the
// same parsing functions, so every text of the sample fits the type that was inferred from it.
#include "formats/text/type_inference.h"

#include <bit>

#include <arrow/type.h>

#include "common/strings.h"
#include "formats/text/dates.h"
#include "formats/text/numbers.h"
#include "types/text_cursor.h"

namespace bowstring {
namespace {

using enum ValueParser::Kind;

char DecimalMark(std::optional<bool> alternate) {
  if (!alternate) return kUnknownMark;
  return *alternate ? ',' : '.';
}

// Nothing if it would lose nanoseconds.
std::optional<int64_t> Micros(std::optional<int64_t> nanos) {
  return nanos && *nanos % 1000 == 0 ? std::optional(*nanos / 1000) : std::nullopt;
}

std::optional<int32_t> AsDate(const std::optional<WrittenDate>& date) {
  return date && !date->has_time ? IfFits<int32_t>(date->days) : std::nullopt;
}

std::optional<int64_t> AsTimestamp(const std::optional<WrittenDate>& date, bool with_zone) {
  if (!date || date->zone.has_value() != with_zone || !Micros(date->nanos)) return std::nullopt;
  const Int128 local = (Int128{date->days} * kMicrosPerDay) + *Micros(date->nanos);
  return IfFits<int64_t>(with_zone ? Clock{.zone = *date->zone}.ToInstant(local) : local);
}

// 2:1 and 1:30 are more often scores and durations.
std::optional<int64_t> ReadTime(std::string_view text) {
  if (text.size() < 5 && text.find_first_of("mM") == std::string_view::npos) return std::nullopt;
  return Micros(ParseWrittenTime(text));
}

template <typename Parse>
size_t Fill(std::span<const std::string_view> texts, Vector* values, Parse parse) {
  using T = decltype(parse(texts[0]))::value_type;
  T* out = values->mutable_values<T>();
  for (size_t i = 0; i < texts.size(); ++i) {
    if (texts[i].empty()) {
      out[i] = {};
      values->SetNull(i);
      continue;
    }
    const std::optional<T> value = parse(texts[i]);
    if (!value) return i;
    out[i] = *value;
  }
  return texts.size();
}

constexpr unsigned Bit(ValueParser::Kind kind, bool is_set = true) {
  return is_set ? 1U << kind : 0;
}

}  // namespace

std::optional<bool> ReadBoolean(std::string_view text) {
  if (AsciiEqualsIgnoreCase(text, "true")) return true;
  if (AsciiEqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

LogicalType ValueParser::type() const {
  static const std::array<LogicalType, kText + 1> types = {
      LogicalType::Boolean(),   LogicalType::BigInt(),
      LogicalType::Double(),    LogicalType::Date(),
      LogicalType::Timestamp(), LogicalType::Timestamp(TimeUnit::MICRO, "UTC"),
      LogicalType::Time(),      LogicalType::Varchar()};
  return types[kind];
}

size_t ValueParser::Parse(std::span<const std::string_view> texts, const TimeFormats& formats,
                          Vector* values) const {
  using Text = std::string_view;
  *values = Vector::Uninitialized(type().physical(), texts.size());
  const char mark = DecimalMark(is_alternate);
  const auto dated = [&](Text text) { return ReadDated(text, is_alternate, formats); };
  switch (kind) {
    case kBoolean:
      return Fill(texts, values, ReadBoolean);
    case kInteger:
      return Fill(texts, values, [&](Text text) { return ReadWrittenInteger(text, mark); });
    case kDouble:
      return Fill(texts, values, [&](Text text) { return ReadWrittenDouble(text, mark); });
    case kDate:
      return Fill(texts, values, [&](Text text) { return AsDate(dated(text)); });
    case kTime:
      return Fill(texts, values, ReadTime);
    default:
      return Fill(texts, values,
                  [&](Text text) { return AsTimestamp(dated(text), kind == kInstant); });
  }
}

void TypeGuess::Observe(std::string_view text, const TimeFormats& formats) {
  constexpr unsigned kNumbers = Bit(kInteger) | Bit(kDouble);
  constexpr unsigned kDated = Bit(kDate) | Bit(kTimestamp) | Bit(kInstant);
  if (text.empty()) return;
  has_values_ = true;
  std::array<std::optional<double>, 2> values;
  for (const bool alternate : {false, true}) {
    const unsigned possible = possible_[alternate];
    unsigned fits = Bit(kText) | Bit(kBoolean, (possible & Bit(kBoolean)) && ReadBoolean(text)) |
                    Bit(kTime, (possible & Bit(kTime)) && ReadTime(text));
    const auto date = possible & kDated ? ReadDated(text, alternate, formats) : std::nullopt;
    fits |= Bit(kDate, AsDate(date).has_value()) |
            Bit(kTimestamp, AsTimestamp(date, false).has_value()) |
            Bit(kInstant, AsTimestamp(date, true).has_value());
    if (date) values[alternate] = date->days;
    if (possible & kNumbers) {
      const char mark = DecimalMark(alternate);
      const bool is_integer = ReadWrittenInteger(text, mark).has_value();
      const std::optional<double> real = ReadWrittenDouble(text, mark);
      fits |= Bit(kInteger, is_integer) | Bit(kDouble, real.has_value());
      if (real && !is_integer && !has_real_[alternate])
        has_real_[alternate] = ParseWrittenNumber(text, mark).value_or(WrittenNumber()).is_real;
      if (real && !date && !std::isnan(*real)) values[alternate] = real;
    }
    possible_[alternate] &= fits;
  }
  if (differing_.empty() && values[0] && values[1] && values[0] != values[1]) differing_ = text;
  if (((possible_[0] | possible_[1]) & kNumbers) &&
      text.find_first_of(".,") != std::string_view::npos) {
    const bool may_be_list = MayBeList(text);
    list_[0].Observe(text, may_be_list && text.find(',') == 3);
    list_[1].Observe(text, may_be_list);
  }
  if (((possible_[0] | possible_[1]) & kDated) && !ReadDated(text, std::nullopt, formats))
    year_first_.Observe(text, MayStartWithYear(text, formats));
}

void TypeGuess::ObserveUnlessWord(std::string_view text, const TimeFormats& formats) {
  TypeGuess own;
  own.Observe(text, formats);
  if (!own.is_text()) Merge(own);
}

void TypeGuess::Alternative::Observe(std::string_view text, bool fits) {
  is_ruled_out |= !fits;
  if (example.empty()) example = text;
}

void TypeGuess::Alternative::Merge(const Alternative& other) {
  is_ruled_out |= other.is_ruled_out;
  if (example.empty()) example = other.example;
}

void TypeGuess::Merge(const TypeGuess& other) {
  for (const bool alternate : {false, true}) {
    possible_[alternate] &= other.possible_[alternate];
    has_real_[alternate] |= other.has_real_[alternate];
    list_[alternate].Merge(other.list_[alternate]);
  }
  has_values_ |= other.has_values_;
  if (differing_.empty()) differing_ = other.differing_;
  year_first_.Merge(other.year_first_);
}

// Only a format of the user's, such as %Y%m%d, makes a text both a number and a date.
ValueParser TypeGuess::Best(bool alternate) const {
  unsigned possible = has_values_ ? possible_[alternate] : Bit(kText);
  if (!has_real_[alternate]) possible &= ~Bit(kDouble);
  if (possible & (Bit(kDate) | Bit(kTimestamp))) possible &= ~(Bit(kInteger) | Bit(kDouble));
  return {static_cast<ValueParser::Kind>(std::countr_zero(possible)), alternate};
}

std::string_view TypeGuess::AmbiguousValue() const {
  if (Best(false).kind == kText || Best(true).kind == kText) return {};
  return differing_;
}

std::string_view TypeGuess::PossibleList() const {
  const bool alternate = Best(false).kind == kText;
  return Best(alternate).is_number() && Best(!alternate).kind == kText ? list_[alternate].Example()
                                                                       : "";
}

std::string_view TypeGuess::PossibleYearFirst() const {
  return Best(false).is_dated() || Best(true).is_dated() ? year_first_.Example() : "";
}

bool LooksLikeValue(std::string_view text) {
  TypeGuess guess;
  guess.Observe(text, {});
  return guess.Best(false).kind != kText || guess.Best(true).kind != kText ||
         (!text.empty() && std::ranges::all_of(text, IsDigit));
}

}  // namespace bowstring
