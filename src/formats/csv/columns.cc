// Settling each column's convention. A column whose texts fit only one convention follows it. One
// that fits both, such as 1,234 or 01/02/2024, follows the options, or else the table's other
// columns if those agree. If that leaves it open and the value depends on it, the column is
// ambiguous: it gets a type all the same, and only a query that reads it fails.
#include "formats/csv/columns.h"

#include <array>
#include <bit>
#include <cfloat>
#include <cmath>

#include "common/identifier.h"
#include "formats/text/declared.h"
#include "formats/text/numbers.h"
#include "functions/cast.h"

namespace bowstring {
namespace {

// A text with two possible values, and the options that choose one.
struct Ambiguity {
  std::string_view value;
  std::string_view meanings;
  std::string_view options;

  Status ToStatus(const std::string& column, std::string_view place) const {
    return Error(ErrorCode::kAmbiguousFile, "column ", Quoted(column), place,
                 " can be read in two ways")
        .Detail(Excerpt(value), " may ", meanings)
        .Hint("set ", options)
        .ToStatus();
  }
};

Ambiguity MarkAmbiguity(std::string_view value) {
  return {value, "have decimals or thousands after its mark", "decimal_separator = '.' or ','"};
}

Ambiguity ListAmbiguity(std::string_view value, bool has_decimal_comma) {
  return {value, "be a number, or a list",
          has_decimal_comma
              ? "decimal_separator = ',' for numbers, or decimal_separator = '.' to keep the text"
              : "decimal_separator = '.' for numbers, or decimal_separator = ',' to keep the text"};
}

Ambiguity OrderAmbiguity(std::string_view value) {
  return {value, "have day or month first",
          "date_order = 'dmy' or date_order = 'mdy', or a dateformat"};
}

Ambiguity YearAmbiguity(std::string_view value, bool may_have_month_first) {
  return {value, "have its year first or last",
          may_have_month_first ? "date_order = 'dmy', date_order = 'mdy' or date_order = 'ymd'"
                               : "date_order = 'dmy' or date_order = 'ymd'"};
}

// Among semicolons a decimal comma is usual. Elsewhere 2,4 is as often a list.
std::string_view PossibleList(const TypeGuess& guess, char delimiter) {
  return delimiter == ';' ? "" : guess.PossibleList();
}

// The convention of the columns that fit only one, if they agree.
std::optional<bool> SharedConvention(std::span<const TypeGuess> guesses,
                                     bool (ValueParser::*is_of_kind)() const, char delimiter) {
  std::array<bool, 2> seen = {};
  for (const TypeGuess& guess : guesses) {
    if (!PossibleList(guess, delimiter).empty() || !guess.PossibleYearFirst().empty()) continue;
    for (const bool alternate : {false, true}) {
      seen[alternate] |= (guess.Best(alternate).*is_of_kind)() &&
                         guess.Best(!alternate).kind == ValueParser::kText;
    }
  }
  return seen[0] != seen[1] ? std::optional(seen[1]) : std::nullopt;
}

// The one convention that reads all texts, if only one does.
std::optional<bool> OwnConvention(const TypeGuess& guess) {
  const bool usual = guess.Best(false).kind != ValueParser::kText;
  const bool alternate = guess.Best(true).kind != ValueParser::kText;
  return usual != alternate ? std::optional(alternate) : std::nullopt;
}

// A column's convention, or else why it has none.
struct Choice {
  std::optional<bool> is_alternate;
  Ambiguity ambiguity{};
};

Choice ChooseMark(const TypeGuess& guess, const std::optional<LogicalType>& declared,
                  std::optional<bool> others, bool has_lists, char delimiter) {
  const std::string_view list = PossibleList(guess, delimiter), ambiguity = guess.AmbiguousValue();
  const std::optional<bool> own = OwnConvention(guess);
  if (!list.empty() && (!declared || (IsInteger(*declared) && *own)))
    return {others, others ? Ambiguity() : ListAmbiguity(list, *own)};
  if (own) return {own};
  // Those who write 1.234 for a thousand and more separate their cells with semicolons. Elsewhere
  // another column's 1,2 is too little to multiply this one by a thousand.
  if (delimiter != ';' && ambiguity.find('.') != std::string_view::npos)
    others = others.value_or(has_lists) ? std::nullopt : std::optional(false);
  return {others, others ? Ambiguity() : MarkAmbiguity(ambiguity)};
}

Choice ChooseOrder(const TypeGuess& guess, std::optional<bool> others) {
  const std::optional<bool> own = OwnConvention(guess);
  const std::string_view year = guess.PossibleYearFirst();
  if (!year.empty() && (!others || own == !*others))
    return {std::nullopt, YearAmbiguity(year, guess.Best(true).is_dated())};
  if (own || others) return {own ? own : others};
  return {std::nullopt, OrderAmbiguity(guess.AmbiguousValue())};
}

// Whether rounding these doubles to floats could differ from rounding their texts: only where the
// first rounding has ended halfway between two floats, or among the tiny ones.
bool MayRoundTwice(const Vector& doubles) {
  constexpr uint64_t kHalf = uint64_t{1} << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
  for (size_t i = 0; i < doubles.size(); ++i) {
    const double value = doubles.At<double>(i);
    if (std::bit_cast<uint64_t>(value) % (2 * kHalf) == kHalf ||
        (value != 0 && std::abs(value) < FLT_MIN))
      return true;
  }
  return false;
}

}  // namespace

std::vector<CsvColumn> DecideColumns(const std::vector<std::string>& names,
                                     std::span<const TypeGuess> guesses, const ReadRequest& request,
                                     const CsvOptions& options, char delimiter) {
  // A column that is declared as text says nothing of how values are written.
  std::vector<TypeGuess> others;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto declared = request.declared.TypeOf(names[i]);
    if (!declared || !IsText(*declared)) others.push_back(guesses[i]);
  }
  const std::optional<bool> comma = SharedConvention(others, &ValueParser::is_number, delimiter);
  const std::optional<bool> month_first =
      SharedConvention(others, &ValueParser::is_dated, delimiter);
  const bool has_lists = std::ranges::any_of(
      others, [&](const TypeGuess& guess) { return !PossibleList(guess, delimiter).empty(); });
  const std::string place = Concat(" of ", QuoteString(request.files[0].name()),
                                   request.files.size() > 1 ? " and the other files" : "");
  std::vector<CsvColumn> columns;
  for (size_t i = 0; i < names.size(); ++i) {
    const TypeGuess& guess = guesses[i];
    CsvColumn& column = columns.emplace_back(names[i]);
    column.declared = request.declared.TypeOf(names[i]);
    if (!column.declared && options.all_varchar) column.declared = LogicalType::Varchar();
    const ValueParser fitting = guess.Best(guess.Best(false).kind == ValueParser::kText);
    Choice choice{OwnConvention(guess)};
    if (column.declared ? IsNumeric(*column.declared) : fitting.is_number()) {
      choice = options.decimal_comma
                   ? Choice{options.decimal_comma}
                   : ChooseMark(guess, column.declared, comma, has_lists, delimiter);
    } else if (column.declared ? IsDated(*column.declared) : fitting.is_dated()) {
      choice = ChooseOrder(guess, month_first);
    }
    if (!choice.ambiguity.value.empty())
      column.ambiguity = choice.ambiguity.ToStatus(names[i], place);
    // An ambiguous column still has a type, so that a query binds and then reports the ambiguity.
    column.parser = {choice.is_alternate ? guess.Best(*choice.is_alternate).kind : fitting.kind,
                     choice.is_alternate};
  }
  return columns;
}

Result<std::string> StandardizedText(std::string_view text, const CsvColumn& column,
                                     const TimeFormats& formats) {
  const std::optional<bool> alternate = column.parser.is_alternate;
  if (IsNumeric(*column.declared)) {
    // With a decimal comma, 1.5 must not pass.
    WrittenNumber number =
        ParseWrittenNumber(text, alternate == true ? ',' : '.').value_or(WrittenNumber());
    if (!alternate && !number.plain.empty() && text.find(',') != std::string_view::npos &&
        ParseWrittenNumber(text, ','))
      return MarkAmbiguity(text).ToStatus(column.name, "");
    return std::move(number.plain);
  }
  if (IsDated(*column.declared)) {
    std::optional<WrittenDate> date = ReadDated(text, alternate, formats);
    if (!date && !alternate) {
      const auto day_first = ReadDated(text, false, formats);
      const auto month_first = ReadDated(text, true, formats);
      if (MayStartWithYear(text, formats))
        return YearAmbiguity(text, month_first.has_value()).ToStatus(column.name, "");
      if (day_first && month_first && day_first->days != month_first->days)
        return OrderAmbiguity(text).ToStatus(column.name, "");
      date = day_first ? day_first : month_first;
    }
    if (date) return CastableText(*date, *column.declared);
    return std::string(formats.are_exclusive ? "" : text);
  }
  const ValueParser time{ValueParser::kTime};
  if (Vector value;
      column.declared->id() == TypeId::kTime && time.Parse({&text, 1}, formats, &value) == 1)
    return ValueText(Value::FromRow(time.type(), value, 0));
  return std::string(text);
}

Result<Vector> ConvertDeclared(const CsvColumn& column, std::span<const std::string_view> texts,
                               const TimeFormats& formats, const BindContext& context) {
  const ValueParser direct{IsFloating(*column.declared)    ? ValueParser::kDouble
                           : IsInteger(*column.declared)   ? ValueParser::kInteger
                           : IsTimestamp(*column.declared) ? ValueParser::kTimestamp
                                                           : ValueParser::kDate,
                           column.parser.is_alternate};
  LogicalType type = direct.type();
  Vector values;
  // Most columns can be read as a guessed one is, which is far quicker.
  if ((!IsNumeric(*column.declared) && !IsDated(*column.declared)) || IsDecimal(*column.declared) ||
      direct.Parse(texts, formats, &values) < texts.size() ||
      (column.declared->id() == TypeId::kReal && MayRoundTwice(values))) {
    type = LogicalType::Varchar();
    values = Vector::Allocate(PhysicalType::kString, texts.size());
    StringHeap heap;
    for (size_t i = 0; i < texts.size(); ++i) {
      if (texts[i].empty()) {
        values.SetNull(i);
        continue;
      }
      ASSIGN_OR_RETURN(const std::string standard, StandardizedText(texts[i], column, formats));
      values.mutable_values<StringRef>()[i] = heap.Add(standard);
    }
    values.KeepAlive(heap.owner());
  }
  if (type == *column.declared) return values;
  ASSIGN_OR_RETURN(const FunctionPtr cast,
                   BindCast(type, *column.declared, CastMode::kTry, context));
  return cast->scalar->Evaluate({&values, 1}, values.size());
}

}  // namespace bowstring
