#include "functions/coercion.h"

#include <algorithm>
#include <limits>
#include <vector>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "common/identifier.h"
#include "functions/cast.h"
#include "types/coercion.h"
#include "types/collation.h"
#include "types/enum.h"
#include "types/numbers.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

bool IsStringLiteral(const Argument& argument) { return argument.literal && IsText(argument.type); }
// Whether a literal means the same as a value of `type`.
bool FitsExactly(const Value& literal, const LogicalType& type) {
  const LogicalType& own = literal.type();
  if (literal.is_null() || own == type) return CommonSupertype(own, type).has_value();
  if (IsText(own) && IsTextual(type)) return CastValue(literal, type, {}).ok();
  if (IsText(own))
    return !IsNumeric(type) && !IsWideDecimal(type) && !IsTimestamp(type) &&
           type.id() != TypeId::kDate;
  if (!CommonSupertype(own, type) || IsFloating(own) || HasTimeZone(own) != HasTimeZone(type)) {
    return false;
  }
  const auto there = CastValue(literal, type, {});
  const auto back = there.ok() ? CastValue(*there, own, {}) : there;
  return back.ok() && back->IsIdenticalTo(literal);
}

// A string literal beside a number or a time is read at its own precision, not rounded to theirs.
Argument Interpret(const Argument& argument, const LogicalType& beside) {
  if (!IsStringLiteral(argument) || argument.literal->is_null()) return argument;
  const std::string_view text = argument.literal->text();
  LogicalType type = beside;
  if (IsDecimal(beside) || IsWideDecimal(beside)) {
    const auto own = DecimalTypeOf(text);
    if (own && (IsDecimal(*own) || IsWideDecimal(beside))) type = *own;
  } else if (IsDuration(beside)) {
    type = LogicalType::Interval();
  } else if (beside.id() == TypeId::kDate || IsTimestamp(beside)) {
    type = *CommonSupertype(LogicalType::Timestamp(), beside);
  }
  // The zone that the text is read in is the session's, which only the real cast knows.
  if (HasTimeZone(type)) return {type, std::nullopt};
  const auto value = CastValue(*argument.literal, type, {});
  return value.ok() ? Argument{type, *value} : Argument{beside, std::nullopt};
}

// Hours and less are elapsed time, so such an INTERVAL literal leaves a duration what it is.
bool IsElapsedLiteral(const Argument& argument) {
  if (!argument.literal || argument.type.id() != TypeId::kInterval) return false;
  const Interval& interval = argument.literal->As<Interval>();
  return interval.months == 0 && interval.days == 0 && interval.nanos % 1000 == 0;
}

size_t LabelCount(const LogicalType& type) {
  return type.id() == TypeId::kEnum ? type.labels().size() : 0;
}

// At any depth. One without labels has no order to lose.
size_t CountEnums(const LogicalType& type) {
  size_t count = LabelCount(type) > 0 ? 1 : 0;
  for (const LogicalType::Field& field : type.fields()) count += CountEnums(field.type);
  return count;
}

bool IsTruthValue(const Argument& argument) { return argument.type.id() == TypeId::kBoolean; }

bool MixesTruthAndIntegers(std::span<const Argument> arguments) {
  return std::ranges::any_of(arguments, IsTruthValue) &&
         std::ranges::any_of(arguments, IsInteger, &Argument::type);
}

// What JSON is read as beside literals that are all booleans, or all numbers that a DOUBLE tells
// apart. As an integer, a document's 1.4 would equal 1.
std::optional<LogicalType> TypeOfJsonBesideLiterals(std::span<const Argument> arguments) {
  constexpr int kDigits = std::numeric_limits<double>::digits10;
  const auto is_json = [](const Argument& a) { return a.type.id() == TypeId::kJson; };
  if (std::ranges::count_if(arguments, is_json) != 1 || arguments.size() < 2) return std::nullopt;
  const auto all_others = [&](bool (*test)(const Argument&)) {
    return std::ranges::all_of(
        arguments, [&](const Argument& a) { return is_json(a) || (a.literal && test(a)); });
  };
  if (all_others(IsTruthValue)) return LogicalType::Boolean();
  const auto is_short_number = [](const Argument& a) {
    return IsFloating(a.type) || (IsNumeric(a.type) && a.type.id() != TypeId::kHugeInt &&
                                  AsDecimalType(a).precision() <= kDigits);
  };
  return all_others(is_short_number) ? std::optional(LogicalType::Double()) : std::nullopt;
}

}  // namespace

LogicalType AsDecimalType(const Argument& argument) {
  const auto value = argument.literal ? argument.literal->AsInteger() : std::nullopt;
  if (!value || !IsInteger(argument.type) || argument.type.id() == TypeId::kHugeInt) {
    return LogicalType::Decimal(argument.type.precision(), argument.type.scale());
  }
  int digits = 1;
  while (PowerOfTen(digits) <= (*value < 0 ? -*value : *value)) ++digits;
  return LogicalType::Decimal(digits, 0);
}

Result<LogicalType> CommonType(std::span<const Argument> arguments) {
  const bool has_decimal = std::ranges::any_of(arguments, IsDecimal, &Argument::type);
  const bool has_duration = std::ranges::any_of(arguments, IsDuration, &Argument::type);
  LogicalType common;
  // Only the longest ENUM can have the labels of all, so the others meet that one first.
  for (const Argument& argument : arguments) {
    if (LabelCount(argument.type) > LabelCount(common)) common = argument.type;
  }
  bool has_string_literal = false;
  for (const Argument& argument : arguments) {
    if (IsStringLiteral(argument)) {
      has_string_literal = true;
      continue;
    }
    LogicalType own = argument.type;
    if (has_decimal && IsInteger(own) && own.id() != TypeId::kHugeInt)
      own = AsDecimalType(argument);
    if (has_duration && IsElapsedLiteral(argument)) own = LogicalType::Duration();
    auto wider = CommonSupertype(common, own);
    if (!wider) {
      return Error(ErrorCode::kTypeMismatch, common.name(), " and ", argument.type.name(),
                   " have no common type")
          .Hint("cast one to the other's type")
          .ToStatus();
    }
    common = std::move(*wider);
  }
  if (IsNull(common) && has_string_literal) return LogicalType::Varchar();
  for (const Argument& argument : arguments) {
    if (!IsStringLiteral(argument) || argument.literal->is_null()) continue;
    if (IsDecimal(common) || IsWideDecimal(common))
      common = *CommonSupertype(common, Interpret(argument, common).type);
    // Text that is no label of an ENUM, or no JSON, is still text.
    if (IsTextual(common) && !FitsExactly(*argument.literal, common))
      common = LogicalType::Varchar();
  }
  return common;
}

Result<LogicalType> ComparisonType(std::span<const Argument> arguments) {
  if (auto type = TypeOfJsonBesideLiterals(arguments)) return std::move(*type);
  if (MixesTruthAndIntegers(arguments)) {
    std::vector<Argument> numbers(arguments.begin(), arguments.end());
    std::ranges::replace_if(numbers, IsTruthValue, Argument{LogicalType(TypeId::kUTinyInt)});
    return ComparisonType(numbers);
  }
  ASSIGN_OR_RETURN(const LogicalType common, CommonType(arguments));
  if (!IsComparable(common)) {
    return Error(ErrorCode::kTypeMismatch, "values of type ", common.name(), " cannot be compared",
                 IsCollated(common) ? " here" : "")
        .Hint(IsCollated(common) ? "cast them to VARCHAR, and use lower or strip_accents" : "")
        .ToStatus();
  }
  // So that r = 0.1 holds for the REAL that prints so, wherever the 0.1 comes from.
  const auto is_real = [](const Argument& a) { return a.type.id() == TypeId::kReal; };
  const auto fits_real = [&](const Argument& a) { return is_real(a) || IsDecimal(a.type); };
  if (std::ranges::any_of(arguments, is_real) && std::ranges::all_of(arguments, fits_real))
    return LogicalType(TypeId::kReal);
  std::vector<Argument> columns;
  std::ranges::copy_if(arguments, std::back_inserter(columns), [](auto& a) {
    // No literal is written as a REAL, so one that is has been cast, and stands as a column would.
    return !a.literal || a.type.id() == TypeId::kReal;
  });
  ASSIGN_OR_RETURN(const LogicalType stored, CommonType(columns));
  std::vector<Argument> interpreted;
  bool all_fit = !IsNull(stored);
  for (const Argument& argument : arguments) {
    const Argument& value = interpreted.emplace_back(Interpret(argument, common));
    if (!argument.literal) continue;
    all_fit &= value.literal ? FitsExactly(*value.literal, stored) : value.type == stored;
  }
  if (all_fit) return LogicalType(stored);
  const auto is_huge = [](const Argument& a) { return a.type.id() == TypeId::kHugeInt; };
  if (!IsDecimal(common) || std::ranges::none_of(arguments, is_huge))
    return CommonType(interpreted);
  // No ordinary decimal holds every HUGEINT.
  return CommonDecimal(LogicalType::HugeInt(), common);
}

Result<LogicalType> OrderingType(std::span<const Argument> arguments) {
  // Or else `1 < x < 3` would compare a truth value with 3.
  if (MixesTruthAndIntegers(arguments)) return CommonType(arguments);
  ASSIGN_OR_RETURN(LogicalType type, ComparisonType(arguments));
  const auto loser = std::ranges::find_if(
      arguments, [&](const Argument& a) { return CountEnums(a.type) > CountEnums(type); });
  if (loser == arguments.end()) return type;
  const LogicalType& ordered = loser->type;
  for (const Argument& argument : arguments) {
    const Status is_label = IsStringLiteral(argument)
                                ? CastValue(*argument.literal, ordered, {}).status()
                                : Status::OK();
    if (is_label.ok()) continue;
    Diagnostic cause = Diagnostic::From(is_label);
    cause.hint = "use one of the labels, or cast the ENUM to VARCHAR for the alphabet's order";
    return cause.ToStatus();
  }
  return Error(ErrorCode::kTypeMismatch, "cannot tell in which order to compare ", ordered.name(),
               " with other text")
      .Hint(
          "cast the text to that type for the labels' order, or the ENUM to VARCHAR for the "
          "alphabet's")
      .ToStatus();
}

std::optional<int> ImplicitCastCost(const Argument& argument, const LogicalType& to) {
  const LogicalType& from = argument.type;
  if (from == to) return 0;
  if (IsNull(from)) return 1;
  if (IsStringLiteral(argument)) return 8;
  if (IsCollated(from) && IsText(to)) return 1;
  // Functions read a timestamp of any unit or zone off the wall clock, and count in BIGINT.
  if (IsTimestamp(from) && IsTimestamp(to)) return 1;
  if (IsInteger(from) && to.id() == TypeId::kBigInt) return from.id() == TypeId::kHugeInt ? 3 : 1;
  // Only a function of the program's own asks for this. It fails for a value that has months.
  if (from.id() == TypeId::kInterval && IsDuration(to)) return 4;
  // The cast checks a fixed size.
  const LogicalType unsized = WithoutArraySizes(to);
  if (CommonSupertype(unsized, from) != unsized) return std::nullopt;
  return IsFloating(to) ? 3 : 2;
}

bool LosesFields(const LogicalType& from, const LogicalType& to) {
  if (from.physical() != to.physical() || from.num_fields() == 0) return false;
  if (from.id() != TypeId::kStruct) return LosesFields(from.element(), to.element());
  const auto places = MatchStructFields(to, from);
  for (int i = 0; i < from.num_fields(); ++i) {
    if (!places || (*places)[i] < 0 || LosesFields(from.field(i).type, to.field((*places)[i]).type))
      return true;
  }
  return false;
}

bool IsAssignable(const Argument& argument, const LogicalType& to) {
  const LogicalType& from = argument.type;
  if (LosesFields(from, to)) return false;
  if (from.id() == TypeId::kList && to.id() == TypeId::kList) {
    return IsText(from.element()) || IsAssignable({from.element()}, to.element());
  }
  if (from.id() == TypeId::kStruct && to.id() == TypeId::kStruct) return true;
  if (IsWideDecimal(to) && IsFloating(from)) return true;
  return IsStringLiteral(argument) || IsText(to) || CommonSupertype(from, to).has_value();
}

}  // namespace bowstring
