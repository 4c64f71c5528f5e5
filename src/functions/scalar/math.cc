#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <span>
#include <vector>

#include "functions/quick_path.h"
#include "functions/registry.h"
#include "functions/scalar/math_families.h"
#include "functions/vectorize.h"
#include "types/calendar.h"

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

// One that is a few instructions. It gives a number that is not finite wherever it is not sure.
template <typename Quick>
BoundFunction QuickReal(double (*careful)(double), Quick quick) {
  return WithQuickPath(Real(careful), SlotLoop::Wide([quick](double* out, double x) {
                         return !std::isfinite(*out = quick(x));
                       }));
}

BoundFunction Scaled(auto scale) { return QuickReal(scale, scale); }

// The root of a number that cannot be negative sets no errno, so the compiler can vectorize it.
BoundFunction SquareRoot() {
  return QuickReal(std::sqrt, [](double x) {
    const double root = std::copysign(std::sqrt(std::abs(x)), x);
    return x < 0 ? NAN : root;
  });
}

BoundFunction Real2(double (*function)(double, double)) {
  return Vectorize([function](double x, double y) {
    return CheckReal(function(x, y), std::isfinite(x) && std::isfinite(y));
  });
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
  if (call.size() == 1 && IsDuration(call.type(0))) {
    return Vectorize([](int64_t x) {
             return OrOverflow(IfFits<int64_t>(x < 0 ? -Int128{x} : x), "DURATION");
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

// Unlike std::lgamma, this sets no global variable.
double LogGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

Result<BoundFunction> BindNextAfter(const CallSite& call) {
  const bool is_real = call.size() == 2 && call.type(0).id() == TypeId::kReal &&
                       call.type(1).id() != TypeId::kDouble;
  return call.Choose(std::array{
      is_real ? Vectorize([](float x, double towards) { return std::nexttoward(x, towards); })
              : Vectorize([](double x, double towards) { return std::nextafter(x, towards); })});
}

// No date or timestamp is infinite.
std::vector<BoundFunction> WithFiniteTimes(BoundFunction of_numbers, bool answer) {
  const auto of_time = [=](const LogicalType& type) {
    return MakeScalar({type}, LogicalType::Boolean(), Nulls::kPropagate,
                      [answer](std::span<const Vector> times, size_t size) -> Result<Vector> {
                        Vector result = Vector::Uninitialized(PhysicalType::kBool, size);
                        std::fill_n(result.mutable_values<uint8_t>(), size, answer);
                        result.AddNullsOf(times[0]);
                        return result;
                      });
  };
  return {std::move(of_numbers), of_time(LogicalType::Date()), of_time(LogicalType::Timestamp())};
}

BoundFunction Random() {
  BoundFunction random = Vectorize([] {
    thread_local std::mt19937_64 generator{std::random_device()()};
    // As many bits as a double holds.
    return static_cast<double>(static_cast<int64_t>(generator() >> 11)) * 0x1p-53;
  });
  random.is_volatile = true;
  return random;
}

void AddIeeeFunctions(FunctionRegistry* r) {
  r->Add({"ieee_divide", "ieee_divide(x, y)",
          "Divides as IEEE 754 does: it gives an infinity or NaN where `fdiv` fails.",
          "ieee_divide(-1, 0)", "-Infinity"},
         {Vectorize([](double x, double y) { return x / y; })});
  r->Add({"ieee_power", "ieee_power(x, y)", "The same for `power`.", "ieee_power(-1, 0.5)", "NaN"},
         {Vectorize([](double x, double y) { return std::pow(x, y); })});
  r->Add({"ieee_sqrt", "ieee_sqrt(x)", "The same for `sqrt`.", "ieee_sqrt(-1)", "NaN"},
         {Vectorize([](double x) { return std::sqrt(x); })});
  r->Add({"ieee_exp", "ieee_exp(x)", "The same for `exp`.", "ieee_exp(1000)", "Infinity"},
         {Vectorize([](double x) { return std::exp(x); })});
  r->Add({"ieee_ln", "ieee_ln(x)", "The same for `ln`.", "ieee_ln(0)", "-Infinity"},
         {Vectorize([](double x) { return std::log(x); })});
}

}  // namespace

void RegisterMath(FunctionRegistry* r) {
  r->BeginCategory("Maths");
  r->Add({"abs", "abs(x)", "The absolute value of a number or a duration.", "abs(-1.50)", "1.50"},
         BindAbs);
  r->Add({"sign signum", "sign(x)", "-1, 0 or 1.", "sign(-3)", "-1"},
         {Vectorize([](double x) -> int32_t { return (x > 0) - (x < 0); })});
  AddRoundings(r);
  r->Add({"sqrt", "sqrt(x)", "The square root.", "sqrt(9)", "3.0"}, {SquareRoot()});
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
  r->Add({"asinh", "asinh(x)", "The inverse hyperbolic sine.", "asinh(0)", "0.0"},
         {Real(std::asinh)});
  r->Add({"acosh", "acosh(x)", "The inverse hyperbolic cosine.", "acosh(1)", "0.0"},
         {Real(std::acosh)});
  r->Add({"atanh", "atanh(x)", "The inverse hyperbolic tangent.", "atanh(0)", "0.0"},
         {Real(std::atanh)});
  r->Add({"degrees", "degrees(x)", "Radians as degrees.", "degrees(pi())", "180.0"},
         {Scaled([](double x) { return x * (180 / pi); })});
  r->Add({"radians", "radians(x)", "Degrees as radians.", "radians(180) = pi()", "true"},
         {Scaled([](double x) { return x * (pi / 180); })});
  r->Add({"pi", "pi()", "The number π.", "round(pi(), 4)", "3.1416"},
         {Vectorize([] { return pi; })});
  r->Add({"gamma", "gamma(x)", "The gamma function: the factorial of `x` - 1, for any real.",
          "gamma(5)", "24.0"},
         {Real(std::tgamma)});
  r->Add(
      {"lgamma", "lgamma(x)", "The natural logarithm of its absolute value.", "lgamma(2)", "0.0"},
      {Real(LogGamma)});
  AddIntegerMath(r);
  AddBins(r);
  r->Add({"nextafter", "nextafter(x, y)", "The next float after `x`, towards `y`.",
          "nextafter(1, 2)", "1.0000000000000002"},
         BindNextAfter);
  r->Add({"signbit", "signbit(x)", "Whether the float has a minus sign, as -0.0 has.",
          "signbit('-0'::DOUBLE)", "true"},
         {Vectorize([](double x) { return std::signbit(x); })});
  r->Add({"isnan", "isnan(x)", "Whether `x` is NaN.", "isnan('NaN'::DOUBLE)", "true"},
         {Vectorize([](double x) { return std::isnan(x); })});
  r->Add({"isinf", "isinf(x)", "Whether `x` is infinite.", "isinf(1)", "false"},
         WithFiniteTimes(Vectorize([](double x) { return std::isinf(x); }), false));
  r->Add({"isfinite", "isfinite(x)", "Whether `x` is neither.", "isfinite(1)", "true"},
         WithFiniteTimes(Vectorize([](double x) { return std::isfinite(x); }), true));
  AddIeeeFunctions(r);
  r->Add({"random rand", "random()", "A new number from 0 up to 1 for each row.", "random() < 1",
          "true"},
         {Random()});
}

}  // namespace bowstring
