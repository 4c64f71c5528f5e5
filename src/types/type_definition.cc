#include "types/type_definition.h"

#include <array>
#include <unordered_map>
#include <utility>

#include <arrow/type_fwd.h>

#include "common/identifier.h"
#include "common/strings.h"

namespace bowstring {

extern const TypeDefinition kNullType, kBooleanType, kTinyIntType, kSmallIntType, kIntegerType,
    kBigIntType, kHugeIntType, kUTinyIntType, kUSmallIntType, kUIntegerType, kUBigIntType,
    kRealType, kDoubleType, kDecimalType, kWideDecimalType, kVarcharType, kCollatedTextType,
    kBlobType, kUuidType, kJsonType, kEnumType, kDateType, kTimeType, kTimestampType, kIntervalType,
    kDurationType, kListType, kStructType, kMapType, kOpaqueType;

namespace {

// In the order of TypeId.
constexpr std::array kDefinitions = {
    &kNullType,     &kBooleanType,      &kTinyIntType,  &kSmallIntType,  &kIntegerType,
    &kBigIntType,   &kHugeIntType,      &kUTinyIntType, &kUSmallIntType, &kUIntegerType,
    &kUBigIntType,  &kRealType,         &kDoubleType,   &kDecimalType,   &kWideDecimalType,
    &kVarcharType,  &kCollatedTextType, &kBlobType,     &kUuidType,      &kJsonType,
    &kEnumType,     &kDateType,         &kTimeType,     &kTimestampType, &kIntervalType,
    &kDurationType, &kListType,         &kStructType,   &kMapType,       &kOpaqueType,
};
static_assert(kDefinitions.size() == static_cast<size_t>(TypeId::kOpaque) + 1);

}  // namespace

const TypeDefinition& DefinitionOf(TypeId id) { return *kDefinitions[static_cast<size_t>(id)]; }

std::optional<LogicalType> TypeNamed(std::string_view word) {
  // The parser asks this of every function's name.
  static const auto ids = [] {
    std::unordered_map<std::string_view, TypeId> all;
    for (const TypeDefinition* definition : kDefinitions) {
      for (const std::string_view name : SplitText(definition->names, ' '))
        all.emplace(name, definition->id);
    }
    return all;
  }();
  const std::string wanted = AsciiUpper(word);
  if (const auto found = ids.find(wanted); found != ids.end()) return LogicalType(found->second);
  if (!wanted.starts_with("TIME") && !wanted.starts_with("DURATION")) return std::nullopt;
  if (wanted == "TIMESTAMPTZ" || wanted == "TIMESTAMP_LTZ")
    return LogicalType::Timestamp(TimeUnit::MICRO, "UTC");
  if (wanted == "TIME_NS") return LogicalType::Time(TimeUnit::NANO);
  for (const auto& [suffix, unit] :
       {std::pair("_S", TimeUnit::SECOND), std::pair("_MS", TimeUnit::MILLI),
        std::pair("_US", TimeUnit::MICRO), std::pair("_NS", TimeUnit::NANO)}) {
    if (wanted == Concat("TIMESTAMP", suffix)) return LogicalType::Timestamp(unit);
    if (wanted == Concat("DURATION", suffix)) return LogicalType::Duration(unit);
  }
  return std::nullopt;
}

std::optional<TypeId> TypeOfExtension(std::string_view name) {
  for (const TypeDefinition* definition : kDefinitions) {
    if (!name.empty() && definition->extension == name) return definition->id;
  }
  return std::nullopt;
}

}  // namespace bowstring
