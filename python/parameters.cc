// `parameter` in _values.py says what each value becomes. The commonest get the same types here,
// where that takes a hundredth of the time and no pyarrow.
#include "parameters.h"

#include <algorithm>
#include <optional>
#include <string>

#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>
#include <nanobind/stl/string.h>

#include "capsules.h"
#include "values.h"

namespace bowstring::python {
namespace {

// Each of these gives null for a value that it leaves to Python.

template <typename Scalar>
ScalarPtr BytesScalar(const char* bytes, Py_ssize_t size) {
  if (bytes == nullptr) PyErr_Clear();
  if (bytes == nullptr || size >= INT32_MAX) return nullptr;
  return std::make_shared<Scalar>(std::string(bytes, size));
}

ScalarPtr BuiltInScalar(nb::handle value) {
  PyObject* const object = value.ptr();
  if (value.is_none()) return std::make_shared<arrow::NullScalar>();
  if (PyBool_Check(object)) return std::make_shared<arrow::BooleanScalar>(object == Py_True);
  if (PyFloat_CheckExact(object))
    return std::make_shared<arrow::DoubleScalar>(PyFloat_AsDouble(object));
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? std::make_shared<arrow::Int64Scalar>(number) : nullptr;
  }
  if (PyUnicode_CheckExact(object)) {
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(object, &size);
    return BytesScalar<arrow::StringScalar>(text, size);
  }
  if (!PyBytes_CheckExact(object)) return nullptr;
  return BytesScalar<arrow::BinaryScalar>(PyBytes_AsString(object), PyBytes_Size(object));
}

ScalarPtr DecimalScalar(nb::handle value) {
  const nb::str text(value);
  const std::string_view digits = text.c_str();
  // Not one with an exponent, nor NaN or Infinity.
  if (digits.size() > 38 || digits.find_first_not_of("-.0123456789") != std::string_view::npos)
    return nullptr;
  arrow::Decimal128 number;
  int32_t precision = 0, scale = 0;
  Checked(arrow::Decimal128::FromString(digits, &number, &precision, &scale));
  return std::make_shared<arrow::Decimal128Scalar>(
      number, arrow::decimal128(std::max({precision, scale, 1}), scale));
}

class ParameterImporter {
 public:
  Parameters Import(const nb::list& positional, const nb::dict& named) {
    Parameters parameters;
    parameters.positional.reserve(positional.size());
    for (const nb::handle value : positional) parameters.positional.push_back(Import(value));
    for (const auto [name, value] : named)
      parameters.named[nb::cast<std::string>(name)] = Import(value);
    return parameters;
  }

 private:
  // Looked up only if a value needs one of them.
  struct Library {
    nb::object date = nb::module_::import_("datetime").attr("date");
    nb::object datetime = nb::module_::import_("datetime").attr("datetime");
    nb::object decimal = nb::module_::import_("decimal").attr("Decimal");
    Shared since_epoch = PackageFunction("_values", "since_epoch");
    Shared parameter = PackageFunction("_values", "parameter");
    TypePtr naive = arrow::timestamp(arrow::TimeUnit::MICRO);
    TypePtr aware = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  };

  ScalarPtr Import(nb::handle value) {
    if (ScalarPtr scalar = BuiltInScalar(value)) return scalar;
    const Library& library = library_ ? *library_ : library_.emplace();
    if (ScalarPtr scalar = LibraryScalar(value, library)) return scalar;
    return ImportScalar(Invoke(library.parameter, nb::make_tuple(value)));
  }

  static ScalarPtr LibraryScalar(nb::handle value, const Library& library) {
    constexpr int32_t kOrdinalOfEpoch = 719'163;
    if (value.type().is(library.decimal)) return DecimalScalar(value);
    if (value.type().is(library.date)) {
      return std::make_shared<arrow::Date32Scalar>(nb::cast<int32_t>(value.attr("toordinal")()) -
                                                   kOrdinalOfEpoch);
    }
    if (!value.type().is(library.datetime)) return nullptr;
    const nb::object pair = Invoke(library.since_epoch, nb::make_tuple(value));
    return std::make_shared<arrow::TimestampScalar>(
        nb::cast<int64_t>(pair[0]), nb::cast<bool>(pair[1]) ? library.aware : library.naive);
  }

  std::optional<Library> library_;
};

}  // namespace

Parameters ImportParameters(const nb::list& positional, const nb::dict& named) {
  return ParameterImporter().Import(positional, named);
}

std::vector<Parameters> ImportParameterSets(nb::object next_set) {
  const Shared next = Share(std::move(next_set));
  ParameterImporter importer;
  std::vector<Parameters> imported;
  for (nb::object set = Invoke(next); !set.is_none(); set = Invoke(next))
    imported.push_back(importer.Import(nb::cast<nb::list>(set[0]), nb::cast<nb::dict>(set[1])));
  return imported;
}

}  // namespace bowstring::python
