// Functions on the labels of an ENUM.
#include <algorithm>
#include <array>

#include <arrow/array/array_binary.h>

#include "functions/cast.h"
#include "functions/nested/list_util.h"
#include "types/enum.h"
#include "vector/from_arrow.h"

namespace bowstring {
namespace {

Result<LogicalType> EnumTypeOf(const CallSite& call) {
  if (call.size() != 1 || call.type(0).id() != TypeId::kEnum) return call.Mismatch();
  return LogicalType(call.type(0));
}

Result<Vector> LabelVector(const LogicalType& type) {
  return ArrowReader().Read(type.labels().array()->data(), 0, type.labels().size());
}

Result<BoundFunction> BindEnumCode(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, EnumTypeOf(call));
  const size_t count = type.labels().size();
  const LogicalType held(TypeId::kUInteger);
  const LogicalType code(count <= UINT8_MAX    ? TypeId::kUTinyInt
                         : count <= UINT16_MAX ? TypeId::kUSmallInt
                                               : TypeId::kUInteger);
  return MakeScalar({type}, code, Nulls::kPropagate, [=](Arguments arguments, size_t) {
    return CastVector(arguments[0], held, code, {});
  });
}

// A function of the argument's type alone.
BoundFunction OfEnumType(const LogicalType& type, LogicalType result, const Vector& value) {
  return MakeScalar({type}, std::move(result), Nulls::kHandled,
                    [value](Arguments, size_t size) { return Vector::Constant(value, size); });
}

template <bool kIsLast>
Result<BoundFunction> BindEnumEnd(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, EnumTypeOf(call));
  ASSIGN_OR_RETURN(const Vector labels, LabelVector(type));
  const std::array row = {static_cast<RowIndex>(kIsLast ? labels.size() - 1 : 0)};
  return OfEnumType(type, LogicalType::Varchar(), TakeOrNull(labels, row));
}

Result<BoundFunction> BindEnumRange(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, EnumTypeOf(call));
  ASSIGN_OR_RETURN(const Vector labels, LabelVector(type));
  Vector list = Vector::Allocate(PhysicalType::kList, 1);
  list.mutable_values<ListRef>()[0].size = labels.size();
  return OfEnumType(type, LogicalType::List(LogicalType::Varchar()), Vector::List(list, labels));
}

Result<Vector> LabelsBetween(const Vector& labels, Arguments arguments, size_t size) {
  Vector lists = Vector::Allocate(PhysicalType::kList, size);
  for (size_t row = 0; row < size; ++row) {
    const uint32_t begin = arguments[0].IsNull(row) ? 0 : arguments[0].At<uint32_t>(row);
    const uint32_t end =
        arguments[1].IsNull(row) ? labels.size() : arguments[1].At<uint32_t>(row) + 1;
    lists.mutable_values<ListRef>()[row] = {begin, std::max(begin, end) - begin};
  }
  return Vector::List(std::move(lists), labels);
}

Result<BoundFunction> BindEnumRangeBoundary(const CallSite& call) {
  if (call.size() != 2) return call.Mismatch();
  const LogicalType& type = call.type(call.type(0).id() == TypeId::kEnum ? 0 : 1);
  if (type.id() != TypeId::kEnum) return call.Mismatch();
  ASSIGN_OR_RETURN(const Vector labels, LabelVector(type));
  return call.Choose(
      std::array{MakeScalar({type, type}, LogicalType::List(LogicalType::Varchar()),
                            Nulls::kHandled, std::bind_front(LabelsBetween, labels))});
}

}  // namespace

void RegisterEnums(FunctionRegistry* r) {
  r->BeginCategory("ENUMs");
  r->Add({"enum_code", "enum_code(label)", "The label's position, counting from 0.",
          "enum_code('high'::ENUM('low', 'high'))", "1"},
         BindEnumCode);
  r->Add({"enum_first", "enum_first(label)", "The first label of its type, even for NULL.",
          "enum_first(NULL::ENUM('low', 'high'))", "low"},
         BindEnumEnd<false>);
  r->Add({"enum_last", "enum_last(label)", "The last, likewise.",
          "enum_last(NULL::ENUM('low', 'high'))", "high"},
         BindEnumEnd<true>);
  r->Add({"enum_range", "enum_range(label)", "All of them as a list, likewise.",
          "enum_range(NULL::ENUM('low', 'high'))", "['low', 'high']"},
         BindEnumRange);
  r->Add({"enum_range_boundary", "enum_range_boundary(label, label)",
          "Those from one label to another, both included. NULL stands for the first or the last.",
          "enum_range_boundary('mid'::ENUM('low', 'mid', 'high'), NULL)", "['mid', 'high']"},
         BindEnumRangeBoundary);
}

}  // namespace bowstring
