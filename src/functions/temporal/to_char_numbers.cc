// to_char of numbers. The template is read once to count its digits, and again to write them.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "common/identifier.h"
#include "functions/temporal/to_char.h"
#include "runtime/large_values.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

enum class NumberMark : uint8_t {
  kLiteral,
  kNine,
  kZero,
  kPoint,
  kGroup,
  kMinus,
  kPlus,
  kFixedSign,
  kSign,
  kBrackets,
  kCurrency,
  kRoman,
  kOrdinal,
  kShift,
  kExponent,
  kFill,
  kIgnored
};

// Takes nothing if a literal is next.
NumberMark TakeMark(TextCursor* format) {
  using enum NumberMark;
  static constexpr auto kMarks =
      std::to_array<std::pair<std::string_view, NumberMark>>({{"9", kNine},
                                                              {"0", kZero},
                                                              {".", kPoint},
                                                              {"D", kPoint},
                                                              {",", kGroup},
                                                              {"G", kGroup},
                                                              {"MI", kMinus},
                                                              {"PL", kPlus},
                                                              {"SG", kFixedSign},
                                                              {"S", kSign},
                                                              {"PR", kBrackets},
                                                              {"L", kCurrency},
                                                              {"RN", kRoman},
                                                              {"TH", kOrdinal},
                                                              {"V", kShift},
                                                              {"EEEE", kExponent},
                                                              {"FM", kFill},
                                                              {"B", kIgnored},
                                                              {"C", kIgnored}});
  for (const auto& [pattern, mark] : kMarks) {
    if (TakePattern(format, pattern)) return mark;
  }
  return kLiteral;
}

struct NumberLayout {
  // The digits before and after the point, and how many of the former follow a V.
  size_t whole = 0, places = 0, shift = 0;
  // The first digit that is written even if it is a leading zero, and the places that always are.
  size_t first_zero = SIZE_MAX, kept_places = 0;
  // The digits before an S.
  size_t before_sign = 0;
  uint32_t marks = 0;

  bool Has(NumberMark mark) const { return (marks >> static_cast<int>(mark) & 1) != 0; }

  // Why the mark cannot follow those before it, if it cannot.
  std::string_view Clash(NumberMark mark) const {
    using enum NumberMark;
    if (mark == kLiteral) return "";
    if (Has(kExponent)) return "EEEE must be last";
    if ((mark == kPoint || mark == kShift) && (Has(kPoint) || Has(kShift)))
      return "it has more than one point or V";
    if ((mark == kNine || mark == kZero) && Has(kBrackets)) return "PR must follow the digits";
    const bool is_fixed = mark == kMinus || mark == kPlus || mark == kFixedSign;
    const bool has_fixed = Has(kMinus) || Has(kPlus) || Has(kFixedSign);
    const bool is_sign = mark == kSign || mark == kBrackets;
    if ((is_sign && has_fixed) || ((is_sign || is_fixed) && (Has(kSign) || Has(kBrackets))))
      return "it has more than one sign";
    if (mark == kExponent &&
        (has_fixed || Has(kSign) || Has(kBrackets) || Has(kFill) || Has(kRoman) || Has(kShift))) {
      return "EEEE goes only with digits and a point";
    }
    return "";
  }

  void Add(NumberMark mark) {
    using enum NumberMark;
    marks |= 1U << static_cast<int>(mark);
    if (mark == kSign) before_sign = whole + places;
    if (mark != kNine && mark != kZero) return;
    if (Has(kPoint)) {
      ++places;
      if (mark == kZero) kept_places = places;
      return;
    }
    if (mark == kZero && !Has(kShift)) first_zero = std::min(first_zero, whole);
    ++whole;
    if (Has(kShift)) ++shift;
  }
};

Result<NumberLayout> ReadLayout(std::string_view format) {
  NumberLayout layout;
  std::string literals;
  for (TextCursor cursor{format}; !cursor.text.empty();) {
    const NumberMark mark = TakeMark(&cursor);
    if (const std::string_view clash = layout.Clash(mark); !clash.empty()) {
      return Error(ErrorCode::kInvalidArgument, QuoteString(format), " is no template of a number")
          .Detail(clash)
          .ToStatus();
    }
    layout.Add(mark);
    if (mark == NumberMark::kLiteral) CopyLiteral(&cursor, &literals);
  }
  return layout;
}

// The digits of a number, without its sign, in units of 10^-places.
std::string RoundedDigits(Int128 digits, int64_t exponent, int64_t places) {
  const int64_t shift = exponent + places;
  if (shift < 0) digits = *ShiftDigits(digits, shift, Rounding::kNearest);
  std::string text = fmt::format("{}", Magnitude(digits));
  if (shift > 0 && digits != 0) text.append(shift, '0');
  return text;
}

std::string ScientificText(Int128 digits, int64_t exponent, size_t places) {
  const auto length = std::ssize(RoundedDigits(digits, 0, 0));
  int64_t power = digits == 0 ? 0 : exponent + length - 1;
  std::string text = RoundedDigits(digits, exponent - power, places);
  // 9.99 may round up to 10.0.
  if (text.size() > places + 1) ++power;
  text.resize(places + 1, '0');
  if (places > 0) text.insert(1, ".");
  return fmt::format("{}{}e{:+03}", digits < 0 ? '-' : ' ', text, power);
}

// `digits` has the whole part, then all places. It is empty if they are not finite.
class NumberWriter {
 public:
  NumberWriter(const NumberLayout& layout, std::string digits, bool is_negative)
      : layout_(layout), digits_(std::move(digits)), is_negative_(is_negative) {
    const size_t count = layout.whole + layout.places;
    if (!digits_.empty() && digits_.size() <= layout.places)
      digits_.insert(0, layout.places + 1 - digits_.size(), '0');
    whole_ = digits_.substr(0, digits_.size() - std::min(layout.places, digits_.size()));
    fits_ = !digits_.empty() && digits_.size() <= count;
    if (!fits_) digits_.assign(count, '#');
    begin_ = count - digits_.size();
    digits_.insert(0, begin_, '0');
    end_ = count;
    while (IsBare() && end_ > layout.whole + layout.kept_places && digits_[end_ - 1] == '0') --end_;
    // The 0 of 0.5 is a leading zero, unless it is all that would be written.
    if (fits_ && whole_ == "0" && end_ > layout.whole) ++begin_;
    begin_ = std::min(begin_, layout.first_zero);
  }

  std::string Write(std::string_view format) && {
    for (TextCursor cursor{format}; !cursor.text.empty();) {
      CheckGrowth(out_, 64);
      const bool is_upper = cursor.text[0] < 'a';
      const NumberMark mark = TakeMark(&cursor);
      if (mark == NumberMark::kLiteral) CopyLiteral(&cursor, &out_);
      WriteMark(mark, is_upper);
    }
    return std::move(out_);
  }

 private:
  using enum NumberMark;

  bool IsBare() const { return layout_.Has(kFill); }
  bool SignFollows() const {
    return layout_.Has(kSign) && layout_.before_sign >= std::max<size_t>(layout_.whole, 1);
  }
  void Pad() { out_ += IsBare() ? "" : " "; }
  void PutOrPad(bool is_put, char c) { is_put ? out_.push_back(c) : Pad(); }

  // The sign that is not in a fixed place goes right before the first digit.
  void Start() {
    if (std::exchange(has_started_, true)) return;
    if (layout_.Has(kSign)) {
      if (!SignFollows()) out_ += is_negative_ ? '-' : '+';
    } else if (!layout_.Has(kMinus) && !layout_.Has(kFixedSign)) {
      PutOrPad(is_negative_, layout_.Has(kBrackets) ? '<' : '-');
    }
  }

  void WriteDigit() {
    const size_t at = next_++;
    if (at < begin_) {
      Pad();
    } else if (at < end_) {
      Start();
      out_ += digits_[at];
    }
    if (next_ == end_ && (end_ > layout_.whole || layout_.places == 0)) Finish();
  }

  void Finish() {
    if (SignFollows()) out_ += is_negative_ ? '-' : '+';
    if (layout_.Has(kBrackets)) PutOrPad(is_negative_, '>');
  }

  void WriteRoman(bool is_upper) {
    constexpr size_t kWidth = 15;
    const int64_t number = is_negative_ ? 0 : TextCursor{whole_}.Number(1, 4);
    const std::string numeral =
        number > 0 && number < 4000 ? RomanNumeral(number) : std::string(kWidth, '#');
    if (!IsBare()) out_.append(kWidth - numeral.size(), ' ');
    out_ += is_upper ? numeral : AsciiLower(numeral);
  }

  void WriteMark(NumberMark mark, bool is_upper) {
    if (mark == kNine || mark == kZero) {
      WriteDigit();
    } else if (mark == kPoint && layout_.places > 0) {
      Start();
      out_ += '.';
      if (end_ == layout_.whole) Finish();
    } else if (mark == kGroup) {
      PutOrPad(has_started_, ',');
    } else if (mark == kMinus || mark == kPlus) {
      PutOrPad(is_negative_ == (mark == kMinus), mark == kMinus ? '-' : '+');
    } else if (mark == kFixedSign) {
      out_ += is_negative_ ? '-' : '+';
    } else if (mark == kCurrency) {
      // The C locale has no currency symbol.
      out_ += ' ';
    } else if (mark == kRoman) {
      WriteRoman(is_upper);
    } else if (mark == kOrdinal && fits_ && !is_negative_ && !layout_.Has(kPoint)) {
      out_ += OrdinalSuffix(whole_, is_upper);
    }
  }

  const NumberLayout& layout_;
  // One for each digit of the template, of which those from `begin_` up to `end_` are written.
  std::string digits_;
  size_t begin_ = 0, end_ = 0, next_ = 0;
  std::string whole_;
  std::string out_;
  bool is_negative_;
  bool fits_ = false;
  bool has_started_ = false;
};

}  // namespace

Result<std::string> NumberToChar(Int128 digits, int exponent, std::string_view format) {
  CheckRoom(2 * format.size());
  ASSIGN_OR_RETURN(const NumberLayout layout, ReadLayout(format));
  if (layout.Has(NumberMark::kExponent)) return ScientificText(digits, exponent, layout.places);
  std::string text = RoundedDigits(digits, exponent, layout.places + layout.shift);
  const bool is_negative = digits < 0 && text != "0";
  return NumberWriter(layout, std::move(text), is_negative).Write(format);
}

template <typename Float>
Result<std::string> FloatToChar(Float value, std::string_view format) {
  if (std::isfinite(value)) {
    const Scientific number = ShortestDigits(value);
    return NumberToChar(number.digits, number.exponent, format);
  }
  ASSIGN_OR_RETURN(const NumberLayout layout, ReadLayout(format));
  return NumberWriter(layout, "", value < 0).Write(format);
}

template Result<std::string> FloatToChar(float, std::string_view);
template Result<std::string> FloatToChar(double, std::string_view);

}  // namespace bowstring
