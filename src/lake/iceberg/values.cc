#include "lake/iceberg/values.h"

#include <bit>
#include <cmath>

#include <arrow/util/ubsan.h>
#include <arrow/util/utf8.h>

#include "functions/cast.h"
#include "lake/iceberg/malformed.h"
#include "types/calendar.h"

namespace bowstring::iceberg {
namespace {

constexpr size_t kUuidSize = 16;

std::optional<Int128> DecodeUnscaled(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > sizeof(Int128)) return std::nullopt;
  UInt128 bits = (bytes[0] & 0x80) != 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = (bits << 8) | static_cast<uint8_t>(byte);
  return static_cast<Int128>(bits);
}

// A number of either width, as its column may have been promoted.
template <typename Narrow, typename Wide>
std::optional<Wide> LoadNumber(std::string_view bytes) {
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  if (bytes.size() == sizeof(Narrow)) return arrow::util::SafeLoadAs<Narrow>(data);
  if (bytes.size() == sizeof(Wide)) return arrow::util::SafeLoadAs<Wide>(data);
  return std::nullopt;
}

Value FloatingValue(double number, const LogicalType& type) {
  if (type.id() == TypeId::kDouble) return Value::Double(number);
  return Value::Of(type, static_cast<float>(number));
}

std::optional<Value> DecodeNonNull(const AvroValue& value, const LogicalType& type) {
  if (IsFloating(type)) return FloatingValue(value.AsDouble(), type);
  if (!IsDecimal(type) && type.physical() != PhysicalType::kString)
    return IntegerValue(value.AsLong(), type);
  const std::string_view bytes = value.AsBytes();
  arrow::util::InitializeUTF8();
  if (IsText(type) && !arrow::util::ValidateUTF8(bytes)) return std::nullopt;
  if (type.id() != TypeId::kUuid || bytes.size() == kUuidSize) return DecodeBound(bytes, type);
  // Avro's own form of a UUID is text.
  const Result<Value> parsed = CastValue(Value::String(bytes), type, {});
  return parsed.ok() ? std::optional(*parsed) : std::nullopt;
}

std::string KeyOfValue(const AvroValue& value) {
  using enum AvroType::Kind;
  switch (value.type().kind) {
    case kBoolean:
    case kLong:
      return Concat(value.AsLong());
    case kFloat:
    case kDouble:
      return std::isnan(value.AsDouble()) ? "NaN"
                                          : Concat(std::bit_cast<int64_t>(value.AsDouble()));
    default:
      if (!value.type().is_decimal) return std::string(value.AsBytes());
      return EncodeUnscaled(DecodeUnscaled(value.AsBytes()).value_or(0));
  }
}

}  // namespace

std::optional<Value> IntegerValue(Int128 number, const LogicalType& type) {
  if (type.id() == TypeId::kBoolean) return Value::Boolean(number != 0);
  if (type.physical() == PhysicalType::kInt32 && !IfFits<int32_t>(number)) return std::nullopt;
  if (type.physical() == PhysicalType::kInt64 && !IfFits<int64_t>(number)) return std::nullopt;
  return Value::FromInteger(type, number);
}

std::optional<Value> DecodeBound(std::string_view bytes, const LogicalType& type) {
  if (type.physical() == PhysicalType::kString) return Value::Of(type, StringRef(bytes));
  if (IsFloating(type)) {
    const std::optional<double> number = LoadNumber<float, double>(bytes);
    return number ? std::optional(FloatingValue(*number, type)) : std::nullopt;
  }
  std::optional<Int128> number = LoadNumber<int32_t, int64_t>(bytes);
  if (IsDecimal(type) || type.id() == TypeId::kBoolean) number = DecodeUnscaled(bytes);
  return number ? IntegerValue(*number, type) : std::nullopt;
}

Value DecodePartitionValue(const AvroValue& value, const LogicalType& type) {
  if (value.is_null()) return Value::Null(type);
  std::optional<Value> decoded = type.num_fields() == 0 ? DecodeNonNull(value, type) : std::nullopt;
  if (!decoded) throw Malformed("the value of a partition is not of its type, ", type.name());
  return std::move(*decoded);
}

std::string PartitionKey(const AvroValue& tuple) {
  const AvroRecord record(tuple);
  std::string key;
  for (const AvroValue& value : record.fields()) {
    const std::string own = value.is_null() ? "" : KeyOfValue(value);
    key += value.is_null() ? "-" : Concat(own.size(), ':', own);
  }
  return key;
}

std::string EncodeUnscaled(Int128 unscaled) {
  std::string bytes;
  for (;; unscaled >>= 8) {
    bytes.insert(bytes.begin(), static_cast<char>(unscaled));
    if (IfFits<int8_t>(unscaled)) return bytes;
  }
}

}  // namespace bowstring::iceberg
