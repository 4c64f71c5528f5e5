// Functions that choose among their arguments, or speak of them. COALESCE and IF skip arguments,
// so they are expressions of their own.
#include "functions/conditionals.h"

#include "functions/bind_data.h"
#include "functions/branches.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "vector/compare.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// `next` where it `beats` the best so far, or where that is NULL.
Vector BetterOf(CompareOp beats, const Vector& next, const Vector& best) {
  const size_t size = best.size();
  const Vector flat = Flatten(best);
  BranchMerger merger;
  RowMask kept = RowMask::All(size);
  merger.Add(kept, next);
  kept.Extract(Compare(beats, next, best));
  if (flat.validity() != nullptr)
    kept = kept.Extract(Vector::Wrap(PhysicalType::kBool, size, flat.validity(), nullptr));
  merger.Add(kept, flat);
  return merger.Finish();
}

template <int kSign>
Result<BoundFunction> BindExtreme(const CallSite& call) {
  ASSIGN_OR_RETURN(LogicalType type, CommonType(call.arguments));
  if (call.size() == 0 || !IsComparable(type)) return call.Mismatch();
  if (IsText(type) || type.num_fields() > 0) {
    ASSIGN_OR_RETURN(const LogicalType ordering, OrderingType(call.arguments));
    if (ordering.id() == TypeId::kEnum) type = ordering;
  }
  return MakeScalar(std::vector(call.size(), type), type, Nulls::kHandled,
                    [](std::span<const Vector> arguments, size_t) -> Result<Vector> {
                      Vector best = arguments[0];
                      for (const Vector& next : arguments.subspan(1))
                        best = BetterOf(kSign > 0 ? CompareOp::kGreater : CompareOp::kLess, next,
                                        best);
                      return best;
                    });
}

// What tells NaN from every other value of the type, as only NaN is greater. NULL unless it is a
// float, so that nothing is greater.
Result<Value> InfinityOf(const LogicalType& type, const BindContext& context) {
  if (!IsFloating(type)) return Value::Null(type);
  return CastValue(Value::String("Infinity"), type, context);
}

Result<BoundFunction> BindNanValue(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, CommonType(call.arguments));
  if (call.size() != 2 || (!IsNumeric(type) && !IsNull(type))) return call.Mismatch();
  ASSIGN_OR_RETURN(const Value infinity, InfinityOf(type, call.context));
  const auto fill = [infinity](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
    BranchMerger merger;
    RowMask rest = RowMask::All(size);
    merger.Add(rest, arguments[0]);
    const RowMask nans =
        rest.Extract(Compare(CompareOp::kGreater, arguments[0], infinity.Repeat(size)));
    if (nans.count() > 0) merger.Add(nans, arguments[1]);
    return merger.Finish();
  };
  return MakeScalar({type, type}, type, Nulls::kHandled, fill);
}

Result<BoundFunction> BindClip(const CallSite& call) {
  if (call.size() != 3) return call.Mismatch();
  ASSIGN_OR_RETURN(const BoundFunction greatest, BindExtreme<1>(call));
  const LogicalType& type = greatest.result_type;
  ASSIGN_OR_RETURN(const Value infinity, InfinityOf(type, call.context));
  const auto clip = [infinity](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
    const Vector& x = arguments[0];
    BranchMerger merger;
    RowMask rest = RowMask::All(size);
    merger.Add(rest, x);
    rest.Extract(Compare(CompareOp::kGreater, x, infinity.Repeat(size)));
    for (const auto& [beyond, bound] : {std::pair(CompareOp::kLess, &arguments[1]),
                                        std::pair(CompareOp::kGreater, &arguments[2])}) {
      const RowMask clipped = rest.Extract(Compare(beyond, x, *bound));
      if (clipped.count() > 0) merger.Add(clipped, *bound);
    }
    return merger.Finish();
  };
  return MakeScalar({type, type, type}, type, Nulls::kHandled, clip);
}

Result<BoundFunction> BindTypeOf(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  return MakeScalar({call.type(0)}, LogicalType::Varchar(), Nulls::kHandled,
                    [name = Value::String(call.type(0).name())](
                        auto, size_t size) -> Result<Vector> { return name.Repeat(size); });
}

Result<BoundFunction> BindHash(const CallSite& call) {
  if (call.size() != 1 || !IsComparable(call.type(0))) return call.Mismatch();
  return MakeScalar({call.type(0)}, LogicalType(TypeId::kUBigInt), Nulls::kHandled,
                    [](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
                      Vector hashes = Vector::Uninitialized(PhysicalType::kUInt64, size);
                      HashVector(arguments[0], hashes.mutable_values<uint64_t>());
                      return hashes;
                    });
}

}  // namespace

Result<FunctionPtr> BindNullIf(const LogicalType& type, const LogicalType& compared,
                               const BindContext& context) {
  ASSIGN_OR_RETURN(const FunctionPtr cast, BindCast(type, compared, CastMode::kStrict, context));
  BoundFunction function = MakeScalar(
      {type, compared}, type, Nulls::kHandled,
      [cast](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
        ASSIGN_OR_RETURN(const Vector value, cast->scalar->Evaluate(arguments.first(1), size));
        const Vector equal = Compare(CompareOp::kEqual, value, arguments[1]);
        RowMask different = RowMask::All(size);
        if (different.Extract(equal).count() == 0) return Vector(arguments[0]);
        Vector nulls = different.bytes();
        nulls.SetValidity(nulls.values<uint8_t>(), nulls.values_owner());
        Vector result = Flatten(arguments[0]);
        result.AddNullsOf(nulls);
        return result;
      });
  function.name = "nullif";
  function.can_fail = cast->can_fail && type != compared;
  return WithBindData(std::move(function), BindData::NullIf{context.time_zone});
}

FunctionPtr BindBetween(const LogicalType& type) {
  BoundFunction function = MakeScalar(
      {type, type, type}, LogicalType::Boolean(), Nulls::kHandled,
      [](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
        const std::array tests = {Compare(CompareOp::kGreaterEqual, arguments[0], arguments[1]),
                                  Compare(CompareOp::kLessEqual, arguments[0], arguments[2])};
        Vector within = Vector::Allocate(PhysicalType::kBool, size);
        for (size_t row = 0; row < size; ++row) {
          const auto fails = [&](const Vector& t) {
            return !t.IsNull(row) && t.At<uint8_t>(row) == 0;
          };
          if (std::ranges::any_of(tests, fails)) continue;
          within.mutable_values<uint8_t>()[row] = 1;
          if (tests[0].IsNull(row) || tests[1].IsNull(row)) within.SetNull(row);
        }
        return within;
      });
  function.name = "between";
  return WithBindData(std::move(function), BindData::Between{});
}

void RegisterConditionals(FunctionRegistry* r) {
  r->BeginCategory("Any type");
  r->Add({"greatest", "greatest(a, ...)", "The largest value that is not NULL.",
          "greatest(1, NULL, 3)", "3"},
         BindExtreme<1>);
  r->Add({"least", "least(a, ...)", "The smallest value that is not NULL.", "least('b', 'a')", "a"},
         BindExtreme<-1>);
  r->Add({"clip", "clip(x, low, high)",
          "`low` if `x` is less, `high` if it is greater, and else `x`. A bound that is NULL is no "
          "bound, and NaN stays NaN.",
          "clip(7, NULL, 5)", "5"},
         BindClip);
  r->Add({"nanvl", "nanvl(x, y)", "The number `x`, or `y` if that is NaN.",
          "nanvl('NaN'::DOUBLE, 0)", "0.0"},
         BindNanValue);
  r->Add({"typeof", "typeof(x)", "The type's name.", "typeof(1.50)", "DECIMAL(3,2)"}, BindTypeOf);
  r->Add({"hash", "hash(x)", "A 64-bit hash, which may change between versions.",
          "hash('a') = hash('a')", "true"},
         BindHash);
  r->Add({"error", "error(message)", "Fails the query.",
          "CASE WHEN 1 > 2 THEN error('no') ELSE 1 END", "1"},
         {Vectorize([](Text message) -> Result<bool> {
            return Error(ErrorCode::kInvalidArgument, message).ToStatus();
          }).Typed({LogicalType::Varchar()}, LogicalType())});
}

}  // namespace bowstring
