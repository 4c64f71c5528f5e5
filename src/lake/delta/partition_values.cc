#include "lake/delta/partition_values.h"

#include <re2/re2.h>

#include "common/identifier.h"
#include "functions/cast.h"
#include "lake/delta/schema.h"
#include "lake/delta/statistics.h"

namespace bowstring::delta {
namespace {

// Some writers give the bytes themselves, and some spell out an escape for each.
std::string BytesOf(const std::string& text) {
  static const RE2 escaped(R"((?:\\u00[[:xdigit:]]{2})+)");
  constexpr size_t kEscapeSize = 6;
  if (!RE2::FullMatch(text, escaped)) return text;
  std::string bytes;
  for (size_t at = 0; at < text.size(); at += kEscapeSize)
    bytes += static_cast<char>(std::stoi(text.substr(at + 4, 2), nullptr, 16));
  return bytes;
}

Status NoPartitionValue(const Value& value, const LakeField& column, const char* reason) {
  return Error(ErrorCode::kInvalidArgument, "the partition column ", Quoted(column.name),
               " cannot hold ", LiteralText(value))
      .Detail(reason)
      .ToStatus();
}

}  // namespace

Result<Value> PartitionValueOf(const FileAction& file, const LakeField& column) {
  const LogicalType& type = column.type;
  auto found = file.partition_values.find(PhysicalName(column));
  if (found == file.partition_values.end()) {
    found = std::ranges::find_if(file.partition_values, [&](const auto& own) {
      return EqualsIgnoreCase(own.first, PhysicalName(column));
    });
  }
  if (found == file.partition_values.end() || found->second.empty()) return Value::Null(type);
  const std::string& text = found->second;
  if (IsText(type)) return Value::String(text);
  if (type.id() == TypeId::kBlob) return Value::Of(type, StringRef(BytesOf(text)));
  // The protocol leaves a time without an offset to the writer's zone, which the log does not tell.
  const Result<Value> value =
      CastValue(Value::String(text),
                HasTimeZone(type) ? LogicalType::Timestamp(type.unit(), "UTC") : type, {});
  if (value.ok()) return Value::FromRow(type, value->vector(), 0);
  return Error(ErrorCode::kInvalidFile, "the partition value ", QuoteString(text), " of column ",
               Quoted(column.name), " is no ", type.name())
      .Detail("it is that of ", QuoteString(file.path))
      .ToStatus();
}

Result<std::string> PartitionText(const Value& value, const LakeField& column) {
  const LogicalType& type = value.type();
  if (value.is_null()) return std::string();
  if (type.id() == TypeId::kBlob)
    return NoPartitionValue(value, column, "readers do not agree on how bytes are spelt");
  if (IsTimestamp(type) || type.id() == TypeId::kDate) {
    std::optional<std::string> text = IsoText(value);
    if (!text) return NoPartitionValue(value, column, "its year is not from 1 to 9999");
    if (IsTimestamp(type) && !HasTimeZone(type)) (*text)[text->find('T')] = ' ';
    return std::move(*text);
  }
  std::string text = ValueText(value);
  if (text.empty()) return NoPartitionValue(value, column, "Delta would read it as NULL");
  if (IsFloating(type) && IsNan(value)) return std::string("NaN");
  if (IsFloating(type) && AsciiLower(text).find("inf") != std::string::npos)
    return std::string(text[0] == '-' ? "-Infinity" : "Infinity");
  return text;
}

}  // namespace bowstring::delta
