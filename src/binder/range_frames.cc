#include "binder/range_frames.h"

#include <arrow/type.h>

#include "functions/cast.h"
#include "plan/expr_util.h"
#include "types/numbers.h"
#include "types/rounding.h"

namespace bowstring {
namespace {

bool IsFinerThanExactKey(const LogicalType& offset, const LogicalType& key) {
  return (IsInteger(key) || IsDecimal(key)) && (IsFloating(offset) || offset.scale() > key.scale());
}

}  // namespace

Result<ExprPtr> RangeKey(const ExprPtr& key, const BindContext& context) {
  const LogicalType& type = key->type();
  if (type == LogicalType::Time())
    return MakeCall("-", {key, MakeLiteral(Value::FromInteger(type, 0))}, context);
  if (!IsInteger(type) || type.id() == TypeId::kHugeInt) return ExprPtr(key);
  return MakeCast(key,
                  WidthOf(type.physical()) < 8 ? LogicalType::BigInt()
                                               : LogicalType::Decimal(kMaxDecimalPrecision, 0),
                  context);
}

Value RangeOffset(const Value& offset, const LogicalType& key, bool reaches_out) {
  const int scale = key.scale();
  if (!IsFinerThanExactKey(offset.type(), key)) return offset;
  const std::string text = ValueText(offset);
  std::optional<Int128> digits = ParseDecimal(text, scale);
  if (!digits || *digits >= PowerOfTen(kMaxDecimalPrecision - 1)) return offset;
  const LogicalType type = LogicalType::Decimal(kMaxDecimalPrecision, scale);
  const auto rounded =
      CastValue(Value::String(ValueText(Value::FromInteger(type, *digits))), offset.type(), {});
  // A decimal that was rounded up may no longer fit its type.
  const int sign = rounded.ok() ? CompareValues(*rounded, offset) : 1;
  if (reaches_out && sign > 0) --*digits;
  if (!reaches_out && sign < 0) ++*digits;
  return Value::FromInteger(type, *digits);
}

Result<ExprPtr> VaryingRangeOffset(const ExprPtr& offset, const LogicalType& key, bool reaches_out,
                                   const BindContext& context) {
  if (!IsFinerThanExactKey(offset->type(), key)) return ExprPtr(offset);
  ASSIGN_OR_RETURN(const ExprPtr rounded,
                   MakeCall(reaches_out ? "floor" : "ceil",
                            {offset, MakeLiteral(Value::Int32(key.scale()))}, {}, offset->span()));
  return MakeCast(rounded, LogicalType::Decimal(kMaxDecimalPrecision, key.scale()), context);
}

}  // namespace bowstring
