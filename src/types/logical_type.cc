#include "types/logical_type.h"

#include <algorithm>

#include <arrow/type.h>

#include "common/limits.h"
#include "types/enum.h"
#include "types/rounding.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

Status CheckFields(const LogicalType& type, size_t depth, size_t* fields) {
  for (const LogicalType::Field& field : type.fields()) {
    RETURN_IF_ERROR(limits::kTypeNesting.Check(depth + 1));
    RETURN_IF_ERROR(limits::kTypeFields.Check(++*fields));
    RETURN_IF_ERROR(CheckFields(field.type, depth + 1, fields));
  }
  return Status::OK();
}

}  // namespace

struct LogicalType::Details {
  std::string zone{};
  std::vector<Field> fields{};
  std::shared_ptr<const EnumLabels> labels{};
  ArrowType opaque{};
  uint32_t array_size = 0;
};

// These are not inline, as they stand in so many places that it would show in the time of a build.
LogicalType::LogicalType() = default;
LogicalType::LogicalType(const LogicalType& other) noexcept = default;
LogicalType::LogicalType(LogicalType&& other) noexcept = default;
LogicalType& LogicalType::operator=(const LogicalType& other) noexcept = default;
LogicalType& LogicalType::operator=(LogicalType&& other) noexcept = default;
LogicalType::~LogicalType() = default;

LogicalType::LogicalType(TypeId id)
    : id_(id), physical_(DefinitionOf(id).physical), precision_(DefinitionOf(id).digits) {}

LogicalType LogicalType::Decimal(int precision, int scale) {
  LogicalType type(TypeId::kDecimal);
  type.precision_ = std::clamp(precision, 1, kMaxDecimalPrecision);
  type.scale_ = scale;
  if (precision <= kMaxInt64DecimalPrecision) type.physical_ = PhysicalType::kInt64;
  return type;
}

LogicalType LogicalType::AnyDecimal(int precision, int scale) {
  if (precision <= kMaxDecimalPrecision) return Decimal(precision, scale);
  LogicalType type(TypeId::kWideDecimal);
  type.precision_ = std::min(precision, kMaxWideDecimalPrecision);
  type.scale_ = scale;
  return type;
}

LogicalType LogicalType::CollatedText(uint8_t collation) {
  LogicalType type(TypeId::kCollatedText);
  type.collation_ = collation;
  return type;
}

LogicalType LogicalType::Enum(std::shared_ptr<const EnumLabels> labels) {
  LogicalType type(TypeId::kEnum);
  type.details_ = std::make_shared<Details>(Details{.labels = std::move(labels)});
  return type;
}

LogicalType LogicalType::Duration(TimeUnit unit) {
  LogicalType type(TypeId::kDuration);
  type.unit_ = unit;
  return type;
}

LogicalType LogicalType::Time(TimeUnit unit) {
  LogicalType type(TypeId::kTime);
  type.unit_ = std::max(unit, TimeUnit::MICRO);
  return type;
}

LogicalType LogicalType::Timestamp(TimeUnit unit, std::string zone) {
  LogicalType type(TypeId::kTimestamp);
  type.unit_ = unit;
  if (!zone.empty()) type.details_ = std::make_shared<Details>(Details{.zone = std::move(zone)});
  return type;
}

LogicalType LogicalType::List(LogicalType element) { return Array(std::move(element), 0); }

LogicalType LogicalType::Array(LogicalType element, uint32_t size) {
  LogicalType type(TypeId::kList);
  type.details_ =
      std::make_shared<Details>(Details{.fields = {{"", std::move(element)}}, .array_size = size});
  return type;
}

LogicalType LogicalType::Map(LogicalType key, LogicalType value) {
  return LogicalType(TypeId::kMap)
      .WithElement(Struct({{"key", std::move(key)}, {"value", std::move(value)}}));
}

LogicalType LogicalType::WithElement(LogicalType element) const {
  LogicalType type(id_);
  type.details_ = std::make_shared<Details>(Details{.fields = {{"", std::move(element)}}});
  return type;
}

LogicalType LogicalType::Struct(std::vector<Field> fields) {
  LogicalType type(TypeId::kStruct);
  type.details_ = std::make_shared<Details>(Details{.fields = std::move(fields)});
  return type;
}

LogicalType LogicalType::Opaque(ArrowType type) {
  LogicalType opaque(TypeId::kOpaque);
  opaque.details_ = std::make_shared<Details>(Details{.opaque = std::move(type)});
  return opaque;
}

std::string LogicalType::name() const {
  const TypeDefinition& definition = DefinitionOf(id_);
  if (definition.spell != nullptr) return definition.spell(*this);
  return std::string(definition.names.substr(0, definition.names.find(' ')));
}

int64_t LogicalType::ticks_per_second() const {
  return static_cast<int64_t>(PowerOfTen(3 * unit_));
}

const EnumLabels& LogicalType::labels() const { return *details_->labels; }

const std::string& LogicalType::zone() const {
  static const std::string* const none = new std::string();
  return details_ ? details_->zone : *none;
}

std::span<const LogicalType::Field> LogicalType::fields() const {
  return details_ ? details_->fields : std::span<const Field>();
}

int LogicalType::num_fields() const { return static_cast<int>(fields().size()); }
const LogicalType::Field& LogicalType::field(int index) const { return details_->fields[index]; }
const LogicalType& LogicalType::element() const { return field(0).type; }
uint32_t LogicalType::array_size() const { return details_ ? details_->array_size : 0; }
const LogicalType& LogicalType::key() const { return element().field(0).type; }
const LogicalType& LogicalType::value() const { return element().field(1).type; }
const ArrowType& LogicalType::opaque_type() const { return details_->opaque; }

bool LogicalType::operator==(const LogicalType& other) const {
  if (id_ != other.id_ || precision_ != other.precision_ || scale_ != other.scale_ ||
      unit_ != other.unit_ || collation_ != other.collation_) {
    return false;
  }
  if (details_ == other.details_) return true;
  if (details_ == nullptr || other.details_ == nullptr) return false;
  if (id_ == TypeId::kEnum) return labels() == other.labels();
  if (id_ == TypeId::kOpaque) return opaque_type()->Equals(*other.opaque_type());
  return details_->zone == other.details_->zone && array_size() == other.array_size() &&
         details_->fields == other.details_->fields;
}

bool IsTextual(const LogicalType& type) {
  return IsText(type) || DefinitionOf(type.id()).supertype == TypeId::kVarchar;
}

bool IsUnnamedStruct(const LogicalType& type) {
  return type.id() == TypeId::kStruct && type.num_fields() > 0 &&
         std::ranges::all_of(type.fields(), [](const auto& field) { return field.name.empty(); });
}

bool IsComparable(const LogicalType& type) {
  return type.id() != TypeId::kOpaque && type.id() != TypeId::kCollatedText &&
         std::ranges::all_of(type.fields(), IsComparable, &LogicalType::Field::type);
}

Status CheckTypeSize(const LogicalType& type) {
  size_t fields = 0;
  return CheckFields(type, 0, &fields);
}

}  // namespace bowstring
