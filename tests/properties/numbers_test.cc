// Casts and decimals, against Arrow's 256-bit decimals and against their own inverses.
#include <bit>

#include <arrow/util/decimal.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "functions/cast.h"
#include "functions/registry.h"
#include "support/results.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

namespace gen = rc::gen;
using Wide = arrow::Decimal256;

int Below(int end) { return *gen::resize(rc::kNominalSize, gen::inRange(0, end)); }

Result<Value> Cast(const Value& value, const LogicalType& to) { return CastValue(value, to, {}); }

struct Number {
  // Runs of nines, fives and zeros make for carries and ties.
  explicit Number(int most_scale = 38)
      : precision(1 + Below(38)), scale(Below(std::min(precision, most_scale) + 1)) {
    const std::string alphabet = *gen::element<std::string>("0123456789", "9", "059");
    digits = Wide("0" + *gen::container<std::string>(Below(2) == 0 ? precision : Below(precision),
                                                     gen::elementOf(alphabet)));
    if (Below(2) == 0) digits.Negate();
  }

  LogicalType type() const { return LogicalType::Decimal(precision, scale); }
  Value value() const {
    return *Cast(Value::String(digits.ToIntegerString() + "e-" + std::to_string(scale)), type());
  }

  int precision;
  int scale;
  Wide digits;
};

Wide DigitsOf(const Value& value) {
  const Int128 digits = value.AsInteger().value_or(0);
  return Wide(arrow::Decimal128(static_cast<int64_t>(digits >> 64), static_cast<uint64_t>(digits)));
}

RC_GTEST_PROP(CastProperty, DecimalsSurviveText, ()) {
  const Number number;
  RC_ASSERT(DigitsOf(number.value()) == number.digits);
  RC_ASSERT(Cast(*Cast(number.value(), LogicalType::Varchar()), number.type())
                ->IsIdenticalTo(number.value()));
}

RC_GTEST_PROP(CastProperty, DecimalsRoundHalfAwayFromZeroOrAreRefused, ()) {
  const Number from, to;
  const Wide expected = to.scale >= from.scale
                            ? from.digits.IncreaseScaleBy(to.scale - from.scale)
                            : from.digits.ReduceScaleBy(from.scale - to.scale, true);
  for (const Value& source : {from.value(), *Cast(from.value(), LogicalType::Varchar())}) {
    const Result<Value> cast = Cast(source, to.type());
    RC_ASSERT(cast.ok() == expected.FitsInPrecision(to.precision));
    if (cast.ok()) RC_ASSERT(DigitsOf(*cast) == expected);
  }
}

RC_GTEST_PROP(CastProperty, IntegersKeepTheirValueOrAreRefused, ()) {
  const int bits = 8 << Below(4);
  const bool is_signed = Below(2) == 0;
  const Int128 edge = Int128{1} << (is_signed ? bits - 1 : bits);
  const Int128 number =
      ((Int128{1} << *gen::element(0, 7, 8, 15, 16, 31, 32, 63, 64)) + Below(5) - 2) *
      *gen::element(1, -1);
  const std::array types{arrow::uint8(), arrow::uint16(), arrow::uint32(), arrow::uint64(),
                         arrow::int8(),  arrow::int16(),  arrow::int32(),  arrow::int64()};
  const LogicalType type = LogicalType::Of(
      types[std::countr_zero(static_cast<unsigned>(bits / 8)) + (is_signed ? 4 : 0)]);
  const Value exact = Value::FromInteger(LogicalType::Decimal(38, 0), number);
  for (const LogicalType& through : {exact.type(), LogicalType::Varchar(), LogicalType::BigInt(),
                                     LogicalType(TypeId::kUBigInt)}) {
    const Result<Value> source = Cast(exact, through);
    if (!source.ok()) continue;
    const Result<Value> cast = Cast(*source, type);
    RC_ASSERT(cast.ok() == (number < edge && number >= (is_signed ? -edge : 0)));
    if (cast.ok()) RC_ASSERT(DigitsOf(*cast) == DigitsOf(exact));
  }
}

RC_GTEST_PROP(CastProperty, DoublesDatesAndTimestampsSurviveText, ()) {
  const auto bits = *gen::resize(rc::kNominalSize, gen::arbitrary<uint64_t>());
  RC_PRE(!std::isnan(std::bit_cast<double>(bits)));
  // From the year 1 to the year 9999.
  const int days = Below(3'652'059) - 719'162;
  constexpr int64_t kMicrosPerDay = 86'400'000'000;
  for (const Value& value :
       {Value::Double(std::bit_cast<double>(bits)), Value::FromInteger(LogicalType::Date(), days),
        Value::FromInteger(LogicalType::Timestamp(),
                           (days * kMicrosPerDay) + static_cast<int64_t>(bits % kMicrosPerDay))}) {
    const Value text = *Cast(value, LogicalType::Varchar());
    RC_ASSERT(Cast(text, value.type()).ValueOr(Value()).IsIdenticalTo(value));
  }
}

RC_GTEST_PROP(DecimalProperty, ArithmeticIsExactOrOutOfRange, ()) {
  const Number a(19), b(19);
  const char op = *gen::element('+', '-', '*');
  const int scale = op == '*' ? a.scale + b.scale : std::max(a.scale, b.scale);
  const Wide x = a.digits.IncreaseScaleBy(op == '*' ? 0 : scale - a.scale);
  const Wide y = b.digits.IncreaseScaleBy(op == '*' ? 0 : scale - b.scale);
  const Wide exact = op == '*' ? x * y : op == '+' ? x + y : x + -y;

  const auto text = [](const Number& n) {
    return Concat("'", ValueText(n.value()), "'::DECIMAL(", n.precision, ",", n.scale, ")");
  };
  const std::string sql = Concat("SELECT ", text(a), " ", op, " ", text(b), " AS n, ", text(a),
                                 " < ", text(b), " AS is_less");
  SCOPED_TRACE(sql);
  const auto result = SessionContext().Sql(sql).Collect();
  if (!result.ok()) {
    // An operand too may be too long for the result's scale.
    RC_ASSERT(CodeOf(result.status()) == "out_of_range");
    RC_ASSERT(!exact.FitsInPrecision(38) || !x.FitsInPrecision(38) || !y.FitsInPrecision(38));
    return;
  }
  const auto cell = [&](int column) { return *(*result)->column(column)->GetScalar(0); };
  RC_ASSERT(Wide(static_cast<const arrow::Decimal128Scalar&>(*cell(0)).value) == exact);
  RC_ASSERT(static_cast<const arrow::DecimalType&>(*cell(0)->type).scale() == scale);
  const int common = std::max(a.scale, b.scale);
  RC_ASSERT(
      static_cast<const arrow::BooleanScalar&>(*cell(1)).value ==
      (a.digits.IncreaseScaleBy(common - a.scale) < b.digits.IncreaseScaleBy(common - b.scale)));
}

}  // namespace
}  // namespace bowstring
