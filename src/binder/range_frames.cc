#include "binder/range_frames.h"

#include <arrow/type.h>

#include "functions/cast.h"
#include "plan/expr_util.h"
#include "types/numbers.h"
#include "types/rounding.h"

namespace bowstring {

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
  const bool is_finer = IsFloating(offset.type()) || offset.type().scale() > scale;
  if (!is_finer || (!IsInteger(key) && !IsDecimal(key))) return offset;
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

}  // namespace bowstring
