#include "values.h"

#include <algorithm>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/float16.h>
#include <arrow/util/key_value_metadata.h>

namespace bowstring::python {
namespace {

using Function = Converter::Function;

template <typename Array>
Function Numbers() {
  return Reading<Array>(
      [](const Array& values, int64_t row) { return nb::cast(values.Value(row)); });
}

template <typename Array>
Function Texts() {
  return Reading<Array>([](const Array& values, int64_t row) {
    const std::string_view text = values.GetView(row);
    return Owned(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), nullptr));
  });
}

template <typename Array>
Function Blobs() {
  return Reading<Array>([](const Array& values, int64_t row) {
    const std::string_view bytes = values.GetView(row);
    return Owned(PyBytes_FromStringAndSize(bytes.data(), static_cast<Py_ssize_t>(bytes.size())));
  });
}

template <typename Array>
Function Decimals() {
  return Reading<Array>(
      [make = nb::object(nb::module_::import_("decimal").attr("Decimal"))](
          const Array& values, int64_t row) { return make(Text(values.FormatValue(row))); });
}

Function HugeIntegers() {
  return Reading<arrow::Decimal256Array>([](const auto& values, int64_t row) {
    return Owned(PyLong_FromString(values.FormatValue(row).c_str(), nullptr, 10));
  });
}

Function Uuids() {
  return [make = Share(nb::module_::import_("uuid").attr("UUID")),
          bytes = Blobs<arrow::FixedSizeBinaryArray>()](const arrow::Array& values, int64_t row) {
    return Invoke(make, nb::make_tuple(nb::none(), bytes(values, row)));
  };
}

template <typename Array>
Function Lists(const arrow::DataType& type) {
  return Reading<Array>([element = Converter(*type.field(0))](const Array& lists, int64_t row) {
    const int64_t first = lists.value_offset(row);
    nb::list list;
    for (int64_t i = 0; i < lists.value_length(row); ++i)
      list.append(element(*lists.values(), first + i));
    return list;
  });
}

std::vector<Converter> FieldConverters(const arrow::DataType& type) {
  std::vector<Converter> converters;
  for (const auto& field : type.fields()) converters.emplace_back(*field);
  return converters;
}

Function Tuples(const arrow::DataType& type) {
  return Reading<arrow::StructArray>(
      [fields = FieldConverters(type)](const auto& structs, int64_t row) {
        nb::list items;
        for (int i = 0; i < std::ssize(fields); ++i)
          items.append(fields[i](*structs.field(i), row));
        return nb::tuple(items);
      });
}

// A dict, unless its fields have no names.
Function Structs(const arrow::DataType& type) {
  const auto is_unnamed = [](const auto& field) { return field->name().empty(); };
  if (type.num_fields() > 0 && std::ranges::all_of(type.fields(), is_unnamed)) return Tuples(type);
  std::vector<nb::str> names;
  for (const auto& field : type.fields()) names.push_back(Text(field->name()));
  return Reading<arrow::StructArray>(
      [names, fields = FieldConverters(type)](const auto& structs, int64_t row) {
        nb::dict dict;
        for (int i = 0; i < std::ssize(fields); ++i)
          dict[names[i]] = fields[i](*structs.field(i), row);
        if (dict.size() < names.size()) Refuse("a struct has two fields of one name");
        return dict;
      });
}

// A dict, unless its keys are lists or structs, which Python cannot hash.
Function Maps(const arrow::MapType& type) {
  const bool is_dict = !arrow::is_nested(*type.key_type());
  return Reading<arrow::MapArray>(
      [is_dict, entry = Tuples(*type.value_type())](const auto& maps, int64_t row) -> nb::object {
        nb::list entries;
        for (int64_t i = maps.value_offset(row); i < maps.value_offset(row + 1); ++i)
          entries.append(entry(*maps.values(), i));
        if (!is_dict) return entries;
        nb::dict dict;
        for (const nb::handle pair : entries) dict[pair[0]] = pair[1];
        if (dict.size() < entries.size()) Refuse("a map has the same key twice");
        return dict;
      });
}

Function Unions(const arrow::DataType& type) {
  return Reading<arrow::UnionArray>(
      [members = FieldConverters(type)](const auto& values, int64_t row) {
        const int member = values.child_id(row);
        if (values.mode() == arrow::UnionMode::DENSE)
          row = static_cast<const arrow::DenseUnionArray&>(values).value_offset(row);
        return members[member](*values.field(member), row);
      });
}

Function Decoded(const arrow::DictionaryType& type) {
  return Reading<arrow::DictionaryArray>(
      [entry = Converter(arrow::Field("", type.value_type()))](const auto& values, int64_t row) {
        return entry(*values.dictionary(), values.GetValueIndex(row));
      });
}

Function Stored(const arrow::ExtensionType& type) {
  const auto name = arrow::key_value_metadata({"ARROW:extension:name"}, {type.extension_name()});
  return Reading<arrow::ExtensionArray>(
      [stored = Converter(arrow::Field("", type.storage_type(), true, name))](
          const auto& values, int64_t row) { return stored(*values.storage(), row); });
}

Function HalfFloats() {
  return Reading<arrow::HalfFloatArray>([](const auto& values, int64_t row) {
    return nb::cast(arrow::util::Float16::FromBits(values.Value(row)).ToDouble());
  });
}

Function ByType(const arrow::DataType& type) {
  using namespace arrow;  // NOLINT(google-build-using-namespace)
  // clang-format off
  switch (type.id()) {
    case Type::BOOL:              return Numbers<BooleanArray>();
    case Type::INT8:              return Numbers<Int8Array>();
    case Type::INT16:             return Numbers<Int16Array>();
    case Type::INT32:             return Numbers<Int32Array>();
    case Type::INT64:             return Numbers<Int64Array>();
    case Type::UINT8:             return Numbers<UInt8Array>();
    case Type::UINT16:            return Numbers<UInt16Array>();
    case Type::UINT32:            return Numbers<UInt32Array>();
    case Type::UINT64:            return Numbers<UInt64Array>();
    case Type::HALF_FLOAT:        return HalfFloats();
    case Type::FLOAT:             return Numbers<FloatArray>();
    case Type::DOUBLE:            return Numbers<DoubleArray>();
    case Type::DECIMAL32:         return Decimals<Decimal32Array>();
    case Type::DECIMAL64:         return Decimals<Decimal64Array>();
    case Type::DECIMAL128:        return Decimals<Decimal128Array>();
    case Type::DECIMAL256:        return Decimals<Decimal256Array>();
    case Type::STRING:            return Texts<StringArray>();
    case Type::LARGE_STRING:      return Texts<LargeStringArray>();
    case Type::STRING_VIEW:       return Texts<StringViewArray>();
    case Type::BINARY:            return Blobs<BinaryArray>();
    case Type::LARGE_BINARY:      return Blobs<LargeBinaryArray>();
    case Type::BINARY_VIEW:       return Blobs<BinaryViewArray>();
    case Type::FIXED_SIZE_BINARY: return Blobs<FixedSizeBinaryArray>();
    case Type::LIST:              return Lists<ListArray>(type);
    case Type::LARGE_LIST:        return Lists<LargeListArray>(type);
    case Type::FIXED_SIZE_LIST:   return Lists<FixedSizeListArray>(type);
    case Type::STRUCT:            return Structs(type);
    case Type::MAP:               return Maps(static_cast<const MapType&>(type));
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION:       return Unions(type);
    case Type::DICTIONARY:        return Decoded(static_cast<const DictionaryType&>(type));
    case Type::EXTENSION:         return Stored(static_cast<const ExtensionType&>(type));
    default:                      return TemporalConverter(type);
  }
  // clang-format on
}

Function ByField(const arrow::Field& column) {
  const arrow::DataType& type = *column.type();
  const std::string extension =
      column.HasMetadata() ? column.metadata()->Get("ARROW:extension:name").ValueOr("") : "";
  if (extension == "bowstring.hugeint" && type.Equals(arrow::decimal256(39, 0)))
    return HugeIntegers();
  if (extension == "arrow.uuid" && type.Equals(arrow::fixed_size_binary(16))) return Uuids();
  if (Function convert = ByType(type)) return convert;
  return [reason = "it has no type for " + type.ToString()](const arrow::Array&,
                                                            int64_t) -> nb::object {
    Refuse(reason.c_str(), PyExc_NotImplementedError);
  };
}

}  // namespace

Converter::Converter(const arrow::Field& column) : convert_(ByField(column)) {}

}  // namespace bowstring::python
