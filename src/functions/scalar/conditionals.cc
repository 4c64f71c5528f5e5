// Functions that choose among their arguments, or speak of them. COALESCE, IF and NULLIF skip
// arguments, so they are expressions of their own.
#include "functions/coercion.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "vector/compare.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {
namespace {

template <int kSign>
Result<BoundFunction> BindExtreme(const CallSite& call) {
  ASSIGN_OR_RETURN(const TypePtr type, CommonType(call.arguments));
  if (call.size() == 0 || !IsComparable(*type)) return call.Mismatch();
  return MakeScalar(std::vector(call.size(), type), type, Nulls::kHandled,
                    [](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
                      Vector best = arguments[0];
                      std::vector<RowIndex> rows(size);
                      for (const Vector& next : arguments.subspan(1)) {
                        const Vector wins =
                            Compare(kSign > 0 ? CompareOp::kGreater : CompareOp::kLess, next, best);
                        for (size_t row = 0; row < size; ++row) {
                          const bool take =
                              wins.IsNull(row) ? best.IsNull(row) : wins.At<uint8_t>(row) != 0;
                          rows[row] = take ? size + row : row;
                        }
                        best = Take(Concatenate(std::array{best, next}), rows);
                      }
                      return best;
                    });
}

Result<BoundFunction> BindTypeOf(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  return MakeScalar({call.type(0)}, arrow::utf8(), Nulls::kHandled,
                    [name = Value::String(TypeName(*call.type(0)))](
                        auto, size_t size) -> Result<Vector> { return name.Repeat(size); });
}

Result<BoundFunction> BindHash(const CallSite& call) {
  if (call.size() != 1 || !IsComparable(*call.type(0))) return call.Mismatch();
  return MakeScalar({call.type(0)}, arrow::uint64(), Nulls::kHandled,
                    [](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
                      Vector hashes = Vector::Uninitialized(PhysicalType::kUInt64, size);
                      HashVector(arguments[0], hashes.mutable_values<uint64_t>());
                      return hashes;
                    });
}

}  // namespace

void RegisterConditionals(FunctionRegistry* r) {
  r->BeginCategory("Any type");
  r->Add({"greatest", "greatest(a, ...)", "The largest value that is not NULL.",
          "greatest(1, NULL, 3)", "3"},
         BindExtreme<1>);
  r->Add({"least", "least(a, ...)", "The smallest value that is not NULL.", "least('b', 'a')", "a"},
         BindExtreme<-1>);
  r->Add({"typeof", "typeof(x)", "The type's name.", "typeof(1.50)", "DECIMAL(3,2)"}, BindTypeOf);
  r->Add({"hash", "hash(x)", "A 64-bit hash, which may change between versions.",
          "hash('a') = hash('a')", "true"},
         BindHash);
  r->Add({"error", "error(message)", "Fails the query.",
          "CASE WHEN 1 > 2 THEN error('no') ELSE 1 END", "1"},
         {Vectorize([](Text message) -> Result<bool> {
            return Error(ErrorCode::kInvalidArgument, message).ToStatus();
          }).Typed({arrow::utf8()}, arrow::null())});
}

}  // namespace bowstring
