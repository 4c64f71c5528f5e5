#include "types/arrow_import.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "common/collections.h"
#include "types/arrow_type.h"
#include "types/enum.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

using Chunks = std::span<const std::shared_ptr<arrow::ArrayData>>;
using LabelsPtr = std::shared_ptr<const EnumLabels>;

// Where Arrow leaves an extension type that the process has not registered.
constexpr const char* kExtensionNameKey = "ARROW:extension:name";
constexpr const char* kExtensionMetadataKey = "ARROW:extension:metadata";

std::optional<std::string> MetadataOf(const arrow::Field& field, const char* key) {
  const int index = field.HasMetadata() ? field.metadata()->FindKey(key) : -1;
  return index >= 0 ? std::optional(field.metadata()->value(index)) : std::nullopt;
}

std::optional<TypeId> MarkedType(const arrow::Field& field) {
  return TypeOfExtension(MetadataOf(field, kExtensionNameKey).value_or(""));
}

bool IsTextDictionary(const arrow::DataType& type) {
  return type.id() == arrow::Type::DICTIONARY && IsText(LogicalType::Of(type));
}

LabelsPtr RecordedLabels(const arrow::Field& field) {
  const auto text = MetadataOf(
      field, MarkedType(field) == TypeId::kEnum ? kExtensionMetadataKey : kEnumLabelsKey);
  return text ? EnumLabels::Deserialize(*text) : nullptr;
}

bool IsOrderedText(const arrow::DataType& type) {
  return IsTextDictionary(type) && static_cast<const arrow::DictionaryType&>(type).ordered();
}

template <typename Array>
LabelsPtr LabelsAmong(const std::shared_ptr<arrow::ArrayData>& dictionary) {
  std::vector<std::string_view> labels;
  const Array entries(dictionary);
  for (int64_t i = 0; i < entries.length(); ++i) {
    if (entries.IsValid(i)) labels.push_back(entries.GetView(i));
  }
  return EnumLabels::Make(labels);
}

LabelsPtr LabelsOf(const std::shared_ptr<arrow::ArrayData>& dictionary) {
  switch (dictionary->type->id()) {
    case arrow::Type::STRING:
      return LabelsAmong<arrow::StringArray>(dictionary);
    case arrow::Type::LARGE_STRING:
      return LabelsAmong<arrow::LargeStringArray>(dictionary);
    case arrow::Type::STRING_VIEW:
      return LabelsAmong<arrow::StringViewArray>(dictionary);
    default:
      return nullptr;
  }
}

LabelsPtr CommonLabels(Chunks chunks) {
  const auto size_of = [](const auto& chunk) { return chunk->dictionary->length; };
  if (chunks.empty()) return nullptr;
  const auto& longest = (*std::ranges::max_element(chunks, {}, size_of))->dictionary;
  LabelsPtr labels = LabelsOf(longest);
  for (const auto& chunk : chunks) {
    if (labels == nullptr || chunk->dictionary == longest) continue;
    const LabelsPtr own = LabelsOf(chunk->dictionary);
    if (own == nullptr || !labels->Includes(*own)) return nullptr;
  }
  return labels;
}

// The type now says what the metadata said.
std::shared_ptr<arrow::Field> Retyped(const arrow::Field& field, const LogicalType& type) {
  const auto retyped = field.WithType(type.ToArrow());
  if (!field.HasMetadata()) return retyped;
  const auto rest = field.metadata()->Copy();
  for (const char* key : {kEnumLabelsKey, kExtensionNameKey, kExtensionMetadataKey})
    std::ignore = rest->Delete(key);
  return rest->size() > 0 ? retyped->WithMetadata(rest) : retyped->RemoveMetadata();
}

}  // namespace

bool NeedsLabels(const arrow::Field& field) {
  if (IsOrderedText(*field.type())) return RecordedLabels(field) == nullptr;
  return std::ranges::any_of(field.type()->fields(),
                             [](const auto& child) { return NeedsLabels(*child); });
}

std::shared_ptr<arrow::Field> ImportField(const std::shared_ptr<arrow::Field>& field,
                                          Chunks chunks) {
  const ArrowType& type = field->type();
  if (IsTextDictionary(*type)) {
    LabelsPtr labels = RecordedLabels(*field);
    if (labels == nullptr && IsOrderedText(*type)) labels = CommonLabels(chunks);
    return labels ? Retyped(*field, LogicalType::Enum(labels)) : field;
  }
  if (MarkedType(*field) == TypeId::kHugeInt &&
      type->Equals(WrappedType(*LogicalType::HugeInt().ToArrow()))) {
    return Retyped(*field, LogicalType::HugeInt());
  }
  arrow::FieldVector children = type->fields();
  for (size_t i = 0; i < children.size(); ++i) {
    const auto child_of = [i](const auto& chunk) { return chunk->child_data[i]; };
    children[i] = ImportField(children[i], Map(chunks, child_of));
  }
  return children == type->fields() ? field : field->WithType(WithFields(type, children));
}

std::shared_ptr<arrow::Schema> ImportSchema(const std::shared_ptr<arrow::Schema>& schema,
                                            const arrow::RecordBatch* first) {
  arrow::FieldVector fields = schema->fields();
  for (size_t i = 0; i < fields.size(); ++i)
    fields[i] = ImportField(fields[i], first ? Chunks(&first->column_data()[i], 1) : Chunks());
  return fields == schema->fields() ? schema : arrow::schema(std::move(fields), schema->metadata());
}

}  // namespace bowstring
