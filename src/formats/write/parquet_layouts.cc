#include "formats/write/parquet_layouts.h"

#include <array>

#include <arrow/array/builder_binary.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "types/arrow_type.h"
#include "types/interval.h"
#include "types/logical_type.h"

namespace bowstring {
namespace {

using ArrayDataPtr = std::shared_ptr<arrow::ArrayData>;
using parquet::schema::GroupNode;

constexpr int kPackedBytes = 12;
constexpr int64_t kNanosPerMilli = 1'000'000;

bool IsArrowInterval(const arrow::DataType& type) {
  return type.id() == arrow::Type::INTERVAL_MONTH_DAY_NANO;
}

bool IsWideArrowDecimal(const ArrowType& type) {
  return type->id() == arrow::Type::DECIMAL256 &&
         LogicalType::Of(type).precision() > kMaxDecimalPrecision;
}

template <bool kWidensDecimals>
std::shared_ptr<arrow::Field> PackedField(const std::shared_ptr<arrow::Field>& field) {
  const ArrowType& type = field->type();
  if (type->id() == arrow::Type::EXTENSION) {
    const auto storage = field->WithType(WrappedType(*type));
    const auto packed = PackedField<kWidensDecimals>(storage);
    return packed == storage ? field : packed;
  }
  if (IsArrowInterval(*type)) return field->WithType(arrow::fixed_size_binary(kPackedBytes));
  if (kWidensDecimals && IsWideArrowDecimal(type)) {
    return field->WithType(
        arrow::decimal256(arrow::Decimal256Type::kMaxPrecision, LogicalType::Of(type).scale()));
  }
  const arrow::FieldVector children = Map(type->fields(), PackedField<kWidensDecimals>);
  return children == type->fields() ? field : field->WithType(WithFields(type, children));
}

Result<ArrayDataPtr> PackValues(const arrow::ArrayData& values, const ArrowType& packed,
                                const std::string& column) {
  arrow::FixedSizeBinaryBuilder builder(packed);
  RETURN_IF_ERROR(builder.Reserve(values.length));
  for (int64_t row = 0; row < values.length; ++row) {
    if (values.IsNull(row)) {
      builder.UnsafeAppendNull();
      continue;
    }
    const Interval& value = values.GetValues<Interval>(1)[row];
    const int64_t millis = value.nanos / kNanosPerMilli;
    if (value.months < 0 || value.days < 0 || value.nanos < 0 || millis > UINT32_MAX ||
        value.nanos % kNanosPerMilli != 0) {
      return Error(ErrorCode::kOutOfRange, "column ", Quoted(column), " has the interval ",
                   QuoteString(IntervalText(value)), ", which Parquet's INTERVAL cannot hold")
          .Detail("that has nothing negative, and whole milliseconds up to 1,193 hours")
          .Hint("cast the column to ", value.months == 0 ? "DURATION or " : "",
                "VARCHAR, or write Arrow IPC")
          .ToStatus();
    }
    const std::array words = {static_cast<uint32_t>(value.months),
                              static_cast<uint32_t>(value.days), static_cast<uint32_t>(millis)};
    builder.UnsafeAppend(reinterpret_cast<const uint8_t*>(words.data()));
  }
  ArrayDataPtr result;
  RETURN_IF_ERROR(builder.FinishInternal(&result));
  return result;
}

Result<ArrayDataPtr> PackArray(const ArrayDataPtr& values, const ArrowType& packed,
                               const std::string& column) {
  if (IsArrowInterval(*values->type)) return PackValues(*values, packed, column);
  if (values->type->Equals(*packed)) return ArrayDataPtr(values);
  ArrayDataPtr nested = values->Copy();
  nested->type = packed;
  for (int i = 0; i < packed->num_fields(); ++i) {
    ASSIGN_OR_RETURN(nested->child_data[i],
                     PackArray(values->child_data[i], packed->field(i)->type(), column));
  }
  return nested;
}

// The type of each of Parquet's columns in turn.
void FindLeaves(const ArrowType& type, std::vector<ArrowType>* leaves) {
  if (const ArrowType wrapped = WrappedType(*type)) return FindLeaves(wrapped, leaves);
  if (type->num_fields() == 0) leaves->push_back(type);
  for (const auto& field : type->fields()) FindLeaves(field->type(), leaves);
}

parquet::schema::NodePtr Marked(const parquet::schema::NodePtr& node,
                                std::vector<ArrowType>::const_iterator* leaf) {
  if (node->is_primitive()) {
    const ArrowType& type = *(*leaf)++;
    const auto marked = [&](const auto& annotation, int bytes) {
      return parquet::schema::PrimitiveNode::Make(node->name(), node->repetition(), annotation,
                                                  parquet::Type::FIXED_LEN_BYTE_ARRAY, bytes,
                                                  node->field_id());
    };
    if (IsArrowInterval(*type)) return marked(parquet::LogicalType::Interval(), kPackedBytes);
    if (!IsWideArrowDecimal(type)) return node;
    const LogicalType decimal = LogicalType::Of(type);
    return marked(parquet::LogicalType::Decimal(decimal.precision(), decimal.scale()),
                  arrow::Decimal256Type::kByteWidth);
  }
  const auto& group = static_cast<const GroupNode&>(*node);
  parquet::schema::NodeVector children;
  for (int i = 0; i < group.field_count(); ++i) children.push_back(Marked(group.field(i), leaf));
  const auto annotation = node->logical_type()->is_none() ? nullptr : node->logical_type();
  return GroupNode::Make(node->name(), node->repetition(), children, annotation, node->field_id());
}

}  // namespace

std::shared_ptr<arrow::Schema> WithStandIns(const arrow::Schema& schema) {
  return arrow::schema(Map(schema.fields(), PackedField<true>), schema.metadata());
}

std::shared_ptr<arrow::Schema> SchemaToRecord(const arrow::Schema& schema) {
  return arrow::schema(Map(schema.fields(), PackedField<false>), schema.metadata());
}

Result<std::shared_ptr<arrow::RecordBatch>> ToStandIns(
    const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& packed) {
  arrow::ArrayDataVector columns(batch.num_columns());
  for (int i = 0; i < batch.num_columns(); ++i) {
    ASSIGN_OR_RETURN(columns[i], PackArray(batch.column_data(i), packed->field(i)->type(),
                                           batch.column_name(i)));
  }
  return arrow::RecordBatch::Make(packed, batch.num_rows(), std::move(columns));
}

std::shared_ptr<GroupNode> WithTrueTypes(const parquet::SchemaDescriptor& stored,
                                         const arrow::Schema& original) {
  std::vector<ArrowType> leaves;
  for (const auto& field : original.fields()) FindLeaves(field->type(), &leaves);
  auto leaf = leaves.cbegin();
  return std::static_pointer_cast<GroupNode>(Marked(stored.schema_root(), &leaf));
}

}  // namespace bowstring
