// The functions of whole numbers.
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "functions/scalar/math_families.h"
#include "functions/vectorize.h"
#include "types/calendar.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

// 21! does not fit in 64 bits, nor 34! in 128.
template <typename T>
constexpr int64_t kLargestFactorial = sizeof(T) == 8 ? 20 : 33;

template <typename T>
Result<T> Factorial(int64_t n) {
  if (n < 0 || n > kLargestFactorial<T>) {
    return Error(ErrorCode::kOutOfRange, "cannot compute the factorial of ", n)
        .Detail("the argument must be between 0 and 20, or 33 if it is a HUGEINT or a constant")
        .ToStatus();
  }
  T product = 1;
  for (int64_t factor = 2; factor <= n; ++factor) product *= factor;
  return product;
}

Result<BoundFunction> BindFactorial(const CallSite& call) {
  const Result<Value> n = call.Constant(0, LogicalType::BigInt());
  const bool is_huge =
      call.size() == 1 && (call.type(0).id() == TypeId::kHugeInt ||
                           (n.ok() && n->As<int64_t>() > kLargestFactorial<int64_t>));
  return call.Choose(std::array{
      is_huge ? Vectorize(Factorial<Int128>).Typed({LogicalType::BigInt()}, LogicalType::HugeInt())
              : Vectorize(Factorial<int64_t>)});
}

UInt128 GcdOfSizes(UInt128 a, UInt128 b) {
  while ((a | b) >> 64 != 0 && b != 0) a = std::exchange(b, a % b);
  return b == 0 ? a : std::gcd(static_cast<uint64_t>(a), static_cast<uint64_t>(b));
}

template <typename T>
Result<T> Signed(UInt128 size, bool has_overflowed = false) {
  if (!has_overflowed && size >> ((8 * sizeof(T)) - 1) == 0) return static_cast<T>(size);
  return Overflow(sizeof(T) == 8 ? "BIGINT" : "HUGEINT");
}

template <typename T>
Result<T> Gcd(T a, T b) {
  return Signed<T>(GcdOfSizes(Magnitude(a), Magnitude(b)));
}

template <typename T>
Result<T> Lcm(T a, T b) {
  if (a == 0) return T{0};
  UInt128 product = 0;
  const bool overflows = __builtin_mul_overflow(
      Magnitude(a) / GcdOfSizes(Magnitude(a), Magnitude(b)), Magnitude(b), &product);
  return Signed<T>(product, overflows);
}

int32_t CountBits(Int128 n) {
  return std::popcount(static_cast<uint64_t>(n)) + std::popcount(static_cast<uint64_t>(n >> 64));
}

}  // namespace

void AddIntegerMath(FunctionRegistry* r) {
  const LogicalType huge = LogicalType::HugeInt();
  r->Add({"factorial", "factorial(n)",
          "The product of 1 to `n`. A HUGEINT if `n` is one, or is a constant over 20.",
          "factorial(5)", "120"},
         BindFactorial);
  r->Add({"gcd greatest_common_divisor", "gcd(a, b)", "The greatest common divisor.", "gcd(12, 18)",
          "6"},
         {Vectorize(Gcd<int64_t>), Vectorize(Gcd<Int128>).Typed({huge, huge}, huge)});
  r->Add(
      {"lcm least_common_multiple", "lcm(a, b)", "The least common multiple.", "lcm(4, 6)", "12"},
      {Vectorize(Lcm<int64_t>), Vectorize(Lcm<Int128>).Typed({huge, huge}, huge)});
  const BoundFunction of_word =
      Vectorize([](int64_t n) -> int32_t { return std::popcount(static_cast<uint64_t>(n)); });
  r->Add({"bit_count", "bit_count(n)", "The bits that are set in a BIGINT, UBIGINT or HUGEINT.",
          "bit_count(7)", "3"},
         {of_word,
          BoundFunction(of_word).Typed({LogicalType(TypeId::kUBigInt)}, LogicalType::Integer()),
          Vectorize(CountBits).Typed({huge}, LogicalType::Integer())});
}

}  // namespace bowstring
