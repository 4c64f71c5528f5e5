// Arrow's values as Python's. All of this needs the GIL.
#pragma once

#include <cstdint>
#include <functional>

#include <arrow/array/array_base.h>

#include "interpreter.h"

namespace bowstring::python {

// Converts the values of one column. A value that Python cannot hold as it is raises ValueError or
// OverflowError, and a type that it has nothing for NotImplementedError.
class Converter {
 public:
  // For a value that is not NULL.
  using Function = std::function<nb::object(const arrow::Array&, int64_t)>;

  explicit Converter(const arrow::Field& column);

  nb::object operator()(const arrow::Array& values, int64_t row) const {
    return values.IsNull(row) ? nb::none() : convert_(values, row);
  }

 private:
  Function convert_;
};

// Dates, times, timestamps, durations and intervals. Null for any other type.
Converter::Function TemporalConverter(const arrow::DataType& type);

// Takes over what a function of Python's C API has returned.
inline nb::object Owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

[[noreturn]] inline void Refuse(const char* reason, PyObject* kind = PyExc_ValueError) {
  PyErr_SetString(kind, reason);
  throw nb::python_error();
}

// A function that has `convert` called with the array as an `Array`.
template <typename Array, typename Convert>
Converter::Function Reading(Convert convert) {
  return [convert = std::move(convert)](const arrow::Array& values, int64_t row) -> nb::object {
    return convert(static_cast<const Array&>(values), row);
  };
}

}  // namespace bowstring::python
