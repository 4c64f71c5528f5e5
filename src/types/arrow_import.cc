#include "types/arrow_import.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "common/collections.h"
#include "types/arrow_type.h"
#include "types/coercion.h"
#include "types/collation.h"
#include "types/enum.h"
#include "types/type_definition.h"

namespace bowstring {
namespace {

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

// The type now says what the metadata said.
std::shared_ptr<arrow::Field> Retyped(const arrow::Field& field, const LogicalType& type) {
  auto retyped = field.WithType(type.ToArrow());
  if (!field.HasMetadata()) return retyped;
  const auto rest = field.metadata()->Copy();
  for (const char* key : {kEnumLabelsKey, kCollationKey, kExtensionNameKey, kExtensionMetadataKey})
    std::ignore = rest->Delete(key);
  return rest->size() > 0 ? retyped->WithMetadata(rest) : retyped->RemoveMetadata();
}

bool NeedsLabels(const arrow::Field& field) {
  return IsOrderedText(*field.type()) && RecordedLabels(field) == nullptr;
}

bool HasLabels(const arrow::Field& field) {
  return IsOrderedText(*field.type()) ||
         (IsTextDictionary(*field.type()) && RecordedLabels(field) != nullptr);
}

bool HoldsAtAnyDepth(bool (*test)(const arrow::Field&), const arrow::Field& field) {
  return test(field) || std::ranges::any_of(field.type()->fields(), [&](const auto& child) {
           return HoldsAtAnyDepth(test, *child);
         });
}

// In any order, since a Parquet file by Polars has its labels in the order of their first use.
bool HasAll(const EnumLabels& recorded, const EnumLabels& used) {
  for (size_t i = 0; i < used.size(); ++i) {
    if (!recorded.Find(used.label(i))) return false;
  }
  return true;
}

// `values` may be null.
std::shared_ptr<arrow::Field> Imported(const std::shared_ptr<arrow::Field>& field,
                                       const arrow::ArrayData* values) {
  const ArrowType& type = field->type();
  if (HasLabels(*field)) {
    const LabelsPtr recorded = RecordedLabels(*field);
    const LabelsPtr own =
        values != nullptr && values->dictionary ? LabelsOf(values->dictionary) : nullptr;
    if (recorded && (!own || HasAll(*recorded, *own)))
      return Retyped(*field, LogicalType::Enum(recorded));
    if (!own) return field;
    return Retyped(*field, IsOrderedText(*type) ? LogicalType::Enum(own) : LogicalType::Varchar());
  }
  if (MarkedType(*field) == TypeId::kHugeInt &&
      type->Equals(WrappedType(*LogicalType::HugeInt().ToArrow()))) {
    return Retyped(*field, LogicalType::HugeInt());
  }
  if (const auto name =
          MetadataOf(*field, MarkedType(*field) == TypeId::kCollatedText ? kExtensionMetadataKey
                                                                         : kCollationKey);
      name && type->id() == arrow::Type::STRING) {
    if (const auto collated = TextCollatedBy(*name)) return Retyped(*field, *collated);
  }
  arrow::FieldVector children = type->fields();
  for (size_t i = 0; i < children.size(); ++i)
    children[i] = Imported(children[i], values != nullptr ? values->child_data[i].get() : nullptr);
  return children == type->fields() ? field : field->WithType(WithFields(type, children));
}

std::shared_ptr<arrow::Field> WithoutExtensions(const std::shared_ptr<arrow::Field>& field) {
  const ArrowType& type = field->type();
  if (const ArrowType wrapped = WrappedType(*type))
    return WithoutExtensions(field->WithType(wrapped));
  return field->WithType(WithFields(type, Map(type->fields(), WithoutExtensions)));
}

}  // namespace

bool IsOrderedText(const arrow::DataType& type) {
  return IsTextDictionary(type) && static_cast<const arrow::DictionaryType&>(type).ordered();
}

std::shared_ptr<arrow::Field> ImportField(const std::shared_ptr<arrow::Field>& field) {
  return Imported(field, nullptr);
}

SchemaImporter::SchemaImporter(std::shared_ptr<arrow::Schema> schema)
    : given_(std::move(schema)), fields_(Map(given_->fields(), ImportField)) {
  for (int i = 0; i < given_->num_fields(); ++i) {
    if (HoldsAtAnyDepth(NeedsLabels, *given_->field(i))) unlabelled_.push_back(i);
    if (HoldsAtAnyDepth(HasLabels, *given_->field(i))) labelled_.push_back(i);
  }
}

void SchemaImporter::Observe(int column, const arrow::ArrayData& values) {
  const auto [last, is_first] = observed_.emplace(column, values.dictionary);
  if (!is_first && values.dictionary != nullptr &&
      std::exchange(last->second, values.dictionary) == values.dictionary) {
    return;
  }
  auto own = Imported(given_->field(column), &values);
  if (!is_first) {
    const LogicalType type = LogicalType::Of(own->type());
    const LogicalType before = LogicalType::Of(fields_[column]->type());
    const LogicalType common = CommonSupertype(before, type).value_or(before);
    if (common == before) return;
    if (common != type) own = own->WithType(common.ToArrow());
  }
  fields_[column] = std::move(own);
}

void SchemaImporter::Observe(const arrow::RecordBatch& batch) {
  for (const int column : unlabelled_) Observe(column, *batch.column_data(column));
}

Status SchemaImporter::ObserveNoRows(int column) {
  ASSIGN_OR_RETURN(const auto none, arrow::MakeEmptyArray(given_->field(column)->type()));
  Observe(column, *none->data());
  return Status::OK();
}

std::shared_ptr<arrow::Schema> SchemaImporter::Finish() const {
  return fields_ == given_->fields() ? given_ : arrow::schema(fields_, given_->metadata());
}

bool CanReadAs(const ArrowType& given, const ArrowType& declared) {
  const auto meaning = [](const ArrowType& type) {
    return LogicalType::Of(WithoutExtensions(arrow::field("", type))->type());
  };
  return given->Equals(declared) || meaning(given) == meaning(declared) ||
         WithoutArraySizes(meaning(given)) == meaning(declared);
}

}  // namespace bowstring
