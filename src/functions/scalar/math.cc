#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include <fmt/format.h>

#include "functions/registry.h"
#include "functions/vectorize.h"
#include "types/calendar.h"
#include "types/numbers.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

using std::numbers::pi;

Result<double> CheckReal(double result, bool finite_arguments) {
  if (std::isfinite(result) || !finite_arguments) return result;
  return Error(ErrorCode::kOutOfRange, "the result is not a finite real number")
      .Detail("an argument is outside the function's domain, or the result is too large")
      .ToStatus();
}

// A function of the C library, where NaN or infinity from a finite argument is an error.
BoundFunction Real(double (*function)(double)) {
  return Vectorize([function](double x) { return CheckReal(function(x), std::isfinite(x)); });
}

BoundFunction Real2(double (*function)(double, double)) {
  return Vectorize([function](double x, double y) {
    return CheckReal(function(x, y), std::isfinite(x) && std::isfinite(y));
  });
}

// Rounding to more places than this changes no number, and to fewer than its negative leaves none.
constexpr int64_t kMostPlaces = 400;

template <Rounding kRounding, typename Float>
Result<double> RoundFloat(Float x, int64_t places) {
  if (!std::isfinite(x) || places == 0) return RoundToWhole(x, kRounding);
  if (const auto quick = RoundQuickly(x, places, kRounding))
    return *quick / static_cast<double>(PowerOfTen(static_cast<int>(places)));
  const Scientific number = ShortestDigits(x);
  places = std::clamp<int64_t>(places, -kMostPlaces, -number.exponent);
  const Int128 digits = *ShiftDigits(number.digits, number.exponent + places, kRounding);
  const auto rounded = ParseDouble(fmt::format("{}e{}", digits, -places));
  if (!rounded) return Overflow("DOUBLE");
  return std::copysign(*rounded, x);
}

// A decimal has as many places as it is rounded to, if that is a constant, and else keeps its own.
Result<LogicalType> RoundedType(const CallSite& call, Rounding rounding) {
  const LogicalType& type = call.type(0);
  if (IsInteger(type))
    return type.precision() > LogicalType::BigInt().precision() ? type : LogicalType::BigInt();
  int places = 0;
  if (call.size() > 1) {
    const auto& given = call.arguments[1].literal;
    if (!given || given->is_null()) return LogicalType::Decimal(kMaxDecimalPrecision, type.scale());
    ASSIGN_OR_RETURN(const Value value, call.Constant(1, LogicalType::BigInt()));
    places = std::clamp<int64_t>(value.As<int64_t>(), -kMostPlaces, type.scale());
  }
  // ceil(5.5, -3) is 1000.
  const bool may_leap = rounding == Rounding::kUp || rounding == Rounding::kDown;
  const int whole = std::max(type.precision() - type.scale(), may_leap ? -places : 0) + 1;
  return LogicalType::Decimal(whole + std::max(places, 0), std::max(places, 0));
}

template <Rounding kRounding, typename To>
std::array<BoundFunction, 2> ExactRoundings(const LogicalType& from, const LogicalType& to) {
  const auto round = [scale = from.scale(), new_scale = to.scale(), name = to.name(),
                      is_huge = to.id() == TypeId::kHugeInt](Int128 value, int64_t places) {
    places = std::clamp<int64_t>(places, -kMostPlaces, scale);
    const Int128 kept = *ShiftDigits(value, places - scale, kRounding);
    // Only a HUGEINT may have a 39th digit.
    const auto rounded =
        is_huge ? AppendZeros(kept, -places) : ShiftDigits(kept, new_scale - places, kRounding);
    return OrOverflow(rounded ? IfFits<To>(*rounded) : std::nullopt, name);
  };
  const LogicalType wide = from.id() == TypeId::kHugeInt
                               ? from
                               : LogicalType::Decimal(kMaxDecimalPrecision, from.scale());
  return {Vectorize([=](Int128 value) { return round(value, 0); }).Typed({wide}, to),
          Vectorize(round).Typed({wide, LogicalType::BigInt()}, to)};
}

template <Rounding kRounding>
Result<BoundFunction> BindRounding(const CallSite& call) {
  if (call.size() == 0) return call.Mismatch();
  const LogicalType& type = call.type(0);
  if (!IsInteger(type) && !IsDecimal(type)) {
    return call.Choose(std::array{Vectorize([](double x) { return RoundToWhole(x, kRounding); }),
                                  Vectorize(RoundFloat<kRounding, double>).RarelyFailing(),
                                  Vectorize(RoundFloat<kRounding, float>).RarelyFailing()});
  }
  ASSIGN_OR_RETURN(const LogicalType result, RoundedType(call, kRounding));
  const PhysicalType held = result.physical();
  ASSIGN_OR_RETURN(
      BoundFunction function,
      call.Choose(held == PhysicalType::kInt128 ? ExactRoundings<kRounding, Int128>(type, result)
                  : held == PhysicalType::kUInt64
                      ? ExactRoundings<kRounding, uint64_t>(type, result)
                      : ExactRoundings<kRounding, int64_t>(type, result)));
  return std::move(function).RarelyFailing();
}

Result<BoundFunction> BindAbs(const CallSite& call) {
  if (call.size() == 1 && call.type(0).id() == TypeId::kHugeInt) {
    return Vectorize([](Int128 x) -> Result<Int128> {
             if (x == kInt128Min) return Overflow("HUGEINT");
             return x < 0 ? -x : x;
           })
        .Typed({call.type(0)}, call.type(0))
        .RarelyFailing();
  }
  if (call.size() == 1 && IsDecimal(call.type(0))) {
    const LogicalType& type = call.type(0);
    return (type.physical() == PhysicalType::kInt64
                ? Vectorize([](int64_t x) { return std::abs(x); })
                : Vectorize([](Int128 x) { return x < 0 ? -x : x; }))
        .Typed({type}, type);
  }
  return call.Choose(std::array{
      Vectorize([](int32_t x) {
        return OrOverflow(IfFits<int32_t>(std::abs(int64_t{x})), "INTEGER");
      }).RarelyFailing(),
      Vectorize([](int64_t x) {
        return OrOverflow(IfFits<int64_t>(x < 0 ? -Int128{x} : x), "BIGINT");
      }).RarelyFailing(),
      Vectorize([](uint64_t x) { return x; }), Vectorize([](double x) { return std::abs(x); })});
}

Result<int64_t> Factorial(int64_t n) {
  constexpr int64_t kLargest = 20;  // 21! does not fit in 64 bits.
  if (n < 0 || n > kLargest) {
    return Error(ErrorCode::kOutOfRange, "cannot compute the factorial of ", n)
        .Detail("the argument must be between 0 and ", kLargest)
        .ToStatus();
  }
  int64_t product = 1;
  for (int64_t factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

uint64_t Magnitude(int64_t x) { return x < 0 ? -static_cast<uint64_t>(x) : x; }
Int128 Gcd(int64_t a, int64_t b) { return std::gcd(Magnitude(a), Magnitude(b)); }

BoundFunction Random() {
  BoundFunction random = Vectorize([] {
    thread_local std::mt19937_64 generator{std::random_device()()};
    return std::uniform_real_distribution<double>()(generator);
  });
  random.is_volatile = true;
  return random;
}

}  // namespace

void RegisterMath(FunctionRegistry* r) {
  r->BeginCategory("Maths");
  r->Add({"abs", "abs(x)", "The absolute value.", "abs(-1.50)", "1.50"}, BindAbs);
  r->Add({"sign signum", "sign(x)", "-1, 0 or 1.", "sign(-3)", "-1"},
         {Vectorize([](double x) -> int32_t { return (x > 0) - (x < 0); })});
  r->Add({"round", "round(x[, places])", "Rounds half away from zero.", "round(2.345, 2)", "2.35"},
         BindRounding<Rounding::kNearest>);
  r->Add({"floor", "floor(x[, places])", "Rounds down.", "floor(-1.5)", "-2"},
         BindRounding<Rounding::kDown>);
  r->Add({"ceil ceiling", "ceil(x[, places])", "Rounds up.", "ceil(1.2e0)", "2.0"},
         BindRounding<Rounding::kUp>);
  r->Add({"trunc", "trunc(x[, places])", "Rounds towards zero.", "trunc(1299, -2)", "1200"},
         BindRounding<Rounding::kTowardsZero>);
  r->Add({"sqrt", "sqrt(x)", "The square root.", "sqrt(9)", "3.0"}, {Real(std::sqrt)});
  r->Add({"cbrt", "cbrt(x)", "The cube root.", "cbrt(8)", "2.0"}, {Real(std::cbrt)});
  r->Add({"power pow", "power(x, y); x ^ y; x ** y", "`x` to the power `y`.", "2 ^ 10", "1024.0"},
         {Real2(std::pow)});
  r->Add({"exp", "exp(x)", "e to the power `x`.", "exp(0)", "1.0"}, {Real(std::exp)});
  r->Add({"ln", "ln(x)", "The natural logarithm.", "ln(1)", "0.0"}, {Real(std::log)});
  r->Add({"log", "log(x); log(base, x)", "The logarithm, to base 10 unless one is given.",
          "log(2, 8)", "3.0"},
         {Real(std::log10), Real2([](double base, double x) {
            // In the wider type, so that a power of the base gives a whole number.
            return base > 0 ? static_cast<double>(std::log2l(x) / std::log2l(base)) : NAN;
          })});
  r->Add({"log10", "log10(x)", "The logarithm to base 10.", "log10(1000)", "3.0"},
         {Real(std::log10)});
  r->Add({"log2", "log2(x)", "The logarithm to base 2.", "log2(8)", "3.0"}, {Real(std::log2)});
  r->Add({"sin", "sin(x)", "The sine.", "sin(0)", "0.0"}, {Real(std::sin)});
  r->Add({"cos", "cos(x)", "The cosine.", "cos(0)", "1.0"}, {Real(std::cos)});
  r->Add({"tan", "tan(x)", "The tangent.", "tan(0)", "0.0"}, {Real(std::tan)});
  r->Add({"cot", "cot(x)", "The cotangent.", "round(cot(pi() / 4), 6)", "1.0"},
         {Real([](double x) { return 1 / std::tan(x); })});
  r->Add({"asin", "asin(x)", "The inverse sine.", "degrees(asin(1))", "90.0"}, {Real(std::asin)});
  r->Add({"acos", "acos(x)", "The inverse cosine.", "acos(1)", "0.0"}, {Real(std::acos)});
  r->Add({"atan", "atan(x)", "The inverse tangent.", "degrees(atan(1))", "45.0"},
         {Real(std::atan)});
  r->Add({"atan2", "atan2(y, x)", "The angle of the point (x, y).", "degrees(atan2(1, 0))", "90.0"},
         {Real2(std::atan2)});
  r->Add({"sinh", "sinh(x)", "The hyperbolic sine.", "sinh(0)", "0.0"}, {Real(std::sinh)});
  r->Add({"cosh", "cosh(x)", "The hyperbolic cosine.", "cosh(0)", "1.0"}, {Real(std::cosh)});
  r->Add({"tanh", "tanh(x)", "The hyperbolic tangent.", "tanh(0)", "0.0"}, {Real(std::tanh)});
  r->Add({"degrees", "degrees(x)", "Radians as degrees.", "degrees(pi())", "180.0"},
         {Real([](double x) { return x * (180 / pi); })});
  r->Add({"radians", "radians(x)", "Degrees as radians.", "radians(180) = pi()", "true"},
         {Real([](double x) { return x * (pi / 180); })});
  r->Add({"pi", "pi()", "The number π.", "round(pi(), 4)", "3.1416"},
         {Vectorize([] { return pi; })});
  r->Add({"factorial", "factorial(n)", "The product of 1 to `n`.", "factorial(5)", "120"},
         {Vectorize(Factorial)});
  r->Add({"gcd", "gcd(a, b)", "The greatest common divisor.", "gcd(12, 18)", "6"},
         {Vectorize([](int64_t a, int64_t b) {
           return OrOverflow(IfFits<int64_t>(Gcd(a, b)), "BIGINT");
         })});
  r->Add({"lcm", "lcm(a, b)", "The least common multiple.", "lcm(4, 6)", "12"},
         {Vectorize([](int64_t a, int64_t b) {
           return OrOverflow(IfFits<int64_t>(a == 0 ? 0 : Magnitude(a) / Gcd(a, b) * Magnitude(b)),
                             "BIGINT");
         })});
  r->Add({"bit_count", "bit_count(n)", "The bits that are set in a BIGINT.", "bit_count(7)", "3"},
         {Vectorize([](int64_t n) -> int32_t { return std::popcount(static_cast<uint64_t>(n)); })});
  r->Add({"isnan", "isnan(x)", "Whether `x` is NaN.", "isnan('NaN'::DOUBLE)", "true"},
         {Vectorize([](double x) { return std::isnan(x); })});
  r->Add({"isinf", "isinf(x)", "Whether `x` is infinite.", "isinf(1)", "false"},
         {Vectorize([](double x) { return std::isinf(x); })});
  r->Add({"isfinite", "isfinite(x)", "Whether `x` is neither.", "isfinite(1)", "true"},
         {Vectorize([](double x) { return std::isfinite(x); })});
  r->Add({"random rand", "random()", "A new number from 0 up to 1 for each row.", "random() < 1",
          "true"},
         {Random()});
}

}  // namespace bowstring
